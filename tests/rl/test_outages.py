import asyncio
import json
import re

import pytest

import duetbench
from duetbench import Call, InputError, Suite, rl
from tests.rl.playing import after, kinds
from tests.support import gym
from tests.support.chat_server import ChatServer, Raw
from tests.support.running import records

DOWN = Raw(500, {"error": {"message": "Down."}})
FULL = Raw(400, {"error": {"code": "context_length_exceeded", "message": "Too long."}})
FILTERED = Raw(400, {"error": {"code": "content_filter", "message": "The prompt was filtered."}})
CRASH = Call("share_cost", {"people": 0})
JUDGED = gym.suite(gym.task(expect={"solution": [gym.FREEZE], "judged": ["It was polite."]}))


def seated(server, role):
    return {role: role, f"{role}_url": server.url, f"{role}_args": {"retries": 0}}


def customer(trouble):
    """Opens, and then leaves, unless `trouble` has an answer to what the agent said."""

    def respond(body):
        if len(body["messages"]) == 2:
            return {"content": "Freeze M1."}
        return trouble(body["messages"][-1]["content"]) or {"content": "###STOP###"}

    return respond


async def test_an_outage_has_no_reward_and_a_retry_keeps_the_agents_moves():
    answers = [DOWN]
    with ChatServer(customer(lambda said: answers and answers.pop())) as server:
        async with rl.Env(gym.suite(), **seated(server, "customer")) as env:
            rollout = await after(env, gym.FREEZE, "Done.")
            assert (rollout.done, rollout.status, rollout.reward) == (True, "outage", None)
            await rollout.retry()
            assert (rollout.status, rollout.reward) == ("finished", 1)
            with pytest.raises(InputError, match="Only an outage"):
                await rollout.retry()
    assert server.requests[-1].body == server.requests[-2].body


@pytest.mark.parametrize("opening", [DOWN, {"content": "###STOP###"}])
async def test_an_agent_that_never_got_a_turn_has_no_reward(opening):
    with ChatServer(lambda body: opening) as server:
        async with rl.Env(gym.suite(), **seated(server, "customer")) as env:
            rollout = await env.reset()
            assert (rollout.status, rollout.reward, rollout.example()) == ("outage", None, None)
            server.respond = customer(lambda said: None)
            await rollout.retry()
            assert rollout.status == "running"


async def test_an_agent_that_crashes_a_tool_has_failed():
    rollout = await after(rl.Env(gym.suite(), progress_weight=1), gym.FREEZE, CRASH)
    assert (rollout.status, rollout.reward) == ("finished", 0)
    assert rollout.episode.end.fault == "agent"


async def both_ways(move, **players):
    """The verdict and the ending of one conversation as a rollout, and in a run that is resumed."""
    async with rl.Env(gym.suite(), **players) as env:
        rollout = await after(env, move)
    for _ in range(3):
        await duetbench.arun(gym.suite(), agent=lambda view: move, trials=1, out="run", **players)
    (record,) = records("run")
    in_a_run = record.grade.strict, record.end.reason, record.end.fault
    assert (rollout.reward, rollout.episode.end.reason, rollout.episode.end.fault) == in_a_run
    return record.grade.strict


@pytest.mark.parametrize(
    ("trouble", "strict"), [(FULL, 0), (FILTERED, None), ({"content": ""}, None)]
)
async def test_a_message_that_breaks_a_model_customer_is_blamed_as_in_a_run(trouble, strict):
    # After an empty reply the customer is reminded, and stays silent.
    with ChatServer(customer(lambda said: re.search("poison|empty", said) and trouble)) as server:
        assert await both_ways("poison", **seated(server, "customer")) == strict


async def test_a_customer_that_crashes_on_a_message_is_never_the_agents_failure():
    def brittle(view):
        view.events[-1].text.encode("ascii")
        return "Freeze M1."

    assert await both_ways("That is 10 €.", customer=brittle) is None


async def test_a_crashed_tool_is_blamed_as_in_a_run():
    assert await both_ways(CRASH) == 0


@pytest.mark.parametrize("trouble", [DOWN, FILTERED, {"content": ""}])
async def test_a_customer_that_fails_whatever_it_is_told_is_an_outage(trouble):
    def respond(body):
        return {"content": "Freeze M1."} if len(body["messages"]) == 2 else trouble

    with ChatServer(respond) as server:
        async with rl.Env(gym.suite(), **seated(server, "customer")) as env:
            rollout = await after(env, "Hello.")
    assert (rollout.status, rollout.reward) == ("outage", None)


async def test_a_customer_that_fails_once_is_asked_again():
    failures = [RuntimeError("A hiccup.")]

    async def flaky(view):
        if len(view.events) > 1 and failures:
            raise failures.pop()
        return "###STOP###" if len(view.events) > 1 else "Freeze M1."

    assert (await after(rl.Env(gym.suite(), customer=flaky), gym.FREEZE, "Done.")).reward == 1


async def test_an_agent_that_crashes_the_grader_has_failed():
    domain = gym.gym.variant()
    domain.assertions = {}

    @domain.assertion
    def unrefunded(db) -> bool:
        return 25 / (25 - db.payments["P1"].refunded) == 1

    task = gym.task(expect={"solution": [gym.FREEZE], "asserts": [{"name": "unrefunded"}]})
    env = rl.Env(Suite.of(domain, [task]), mode="no-user")
    rollout = await after(env, Call("refund", {"payment_id": "P1", "amount": 25}), Call("done"))
    assert (rollout.status, rollout.reward) == ("finished", 0)


async def test_a_learning_customer_gets_no_reward_when_the_agent_is_down():
    with ChatServer(lambda body: DOWN) as server:
        async with rl.Env(gym.suite(), learner="customer", **seated(server, "agent")) as env:
            rollout = await after(env, "Freeze my membership.")
    assert (rollout.status, rollout.reward) == ("outage", None)


@pytest.mark.parametrize("holds", [True, False])
async def test_a_judge_that_is_down_is_an_outage_only_for_a_run_that_could_pass(holds):
    with ChatServer(lambda body: DOWN) as server:
        async with rl.Env(JUDGED, mode="no-user", **seated(server, "judge")) as env:
            assert ((await after(env, Call("done"))).reward, server.requests) == (0, [])
            rollout = await after(env, gym.FREEZE, Call("done"))
            assert (rollout.reward, kinds(rollout)) == (None, ["judge_failed"])
            ruling = json.dumps({"results": [{"metExpectation": holds}]})
            server.respond = lambda body: {"content": ruling}
            await rollout.retry()
    assert rollout.reward == holds


async def test_a_refused_key_is_raised():
    with ChatServer(lambda body: Raw(401, {"error": {"message": "No."}})) as server:
        async with rl.Env(gym.suite(), **seated(server, "customer")) as env:
            with pytest.raises(InputError, match="refused the credentials"):
                await env.reset()


def test_a_second_event_loop_is_refused_unless_the_env_was_closed_on_the_first():
    async def opened():
        async with env:
            return await env.reset()

    with ChatServer(customer(lambda said: None)) as server, asyncio.Runner() as first:
        env = rl.Env(gym.suite(), **seated(server, "customer"))
        rollout = first.run(env.reset())
        with pytest.raises(InputError, match="another event loop"):
            asyncio.run(rollout.step("Hello."))
        first.run(env.close())
        assert [rollout.status, *(asyncio.run(opened()).status for _ in "12")] == ["running"] * 3
