import asyncio
import inspect
import json
import re
import signal
import subprocess
import urllib.request
from dataclasses import replace

import pytest
from mcp import Client

import duetbench
from duetbench import InputError, Message, Result
from duetbench._players.models import Misconfigured, Outage
from tests.serve import parts
from tests.serve.parts import ASK, FREEZE, outcome, post, said, send, serving, start
from tests.support import gym
from tests.support.running import DUET, records


async def solve(episode):
    await post(episode["url"], {"calls": [FREEZE]})
    return await post(episode["url"], {"text": "It is frozen."})


async def test_an_episode_over_plain_http_shows_its_task_only_with_the_verdict():
    async with serving() as server:
        episode = await start(server, task_id=parts.SECRET_ID)
        called = await post(episode["url"], {"calls": [FREEZE, {"name": "sign_in"}]})
        _, view = await send("GET", episode["url"])
        last = await post(episode["url"], {"text": "It is frozen."})
        assert duetbench.report("run").graded == 1
        late = await send("POST", episode["url"], {"calls": [FREEZE]})
        _, after = await send("GET", episode["url"])
    (record,) = records("run")
    assert (episode["text"], episode["over"]) == (ASK, False)
    assert [result["error"] for result in called["results"]] == [False, True]
    assert [event["type"] for event in view["events"]] == ["message"] * 3 + ["result"] * 2
    shown = json.dumps([episode, called, view])
    hidden = parts.SECRET_ID, "marmalade", "signed_in", "Sign in to", "changes", str(record.seed)
    assert not [word for word in (*hidden, record.id) if word in shown]
    assert last["grade"] == after["grade"]
    assert (after["protocol"], "conduct" in last["grade"]) == (1, True)
    assert (last["grade"]["strict"], last["grade"]["task_id"]) == (1, parts.SECRET_ID)
    assert late == (410, {"error": "The episode has ended."})
    assert server.summary.headline.pass_hat_k == {1: 1}


async def test_every_answer_names_the_protocol_and_a_later_one_is_refused():
    async with serving() as server:
        later = await send("POST", f"{server.url}/episodes", {"protocol": 2})
        episode = await start(server, protocol=1)
        moved_later = await send("POST", episode["url"], {"protocol": 2, "calls": [FREEZE]})
        moved = await post(episode["url"], {"protocol": 1, "calls": [FREEZE]})
        _, given_up = await send("DELETE", episode["url"])
    for status, body in (later, moved_later):
        assert (status, '"protocol" is not 1' in body["error"]) == (400, True)
    for answer in (episode, moved, given_up):
        assert (answer["protocol"], answer["episode"]) == (1, episode["episode"])


@pytest.mark.parametrize("function", [duetbench.serving, duetbench.aserving])
def test_help_shows_the_keywords(function):
    parameters = inspect.signature(function).parameters
    assert parameters["port"].default == 8642
    assert {"domain", "trials", "idle_timeout"} <= parameters.keys()
    assert not {"agent", "workers", "kwargs"} & parameters.keys()


def story(record):
    """Without the calls' ids, and the words beside calls that MCP has no place for."""
    return [
        (e.side, e.delivered, [str(c) for c in e.calls])
        if isinstance(e, Message)
        else (e.side, e.text, e.changes)
        for e in record.events[:-1]
    ]


@pytest.mark.slow
async def test_fifty_mcp_episodes_at_once_are_graded_as_the_same_moves_are_in_process():
    """Replays the telecom playbook one call at a time, a third of the time without its writes."""
    suite = duetbench.load_suite("telecom")
    writes = {name for name, tool in suite.domain.tools.items() if tool.kind != "read"}
    options = {"num_tasks": 50, "trials": 1, "concurrency": 50}

    async def careless(view):
        move = await playbook(view)
        skips = view.seed % 3 == 0 and any(call.name in writes for call in move.calls)
        return "That is all, goodbye." if skips else replace(move, calls=move.calls[:1])

    playbook = suite.baselines["playbook"](None)
    await duetbench.arun(suite, agent=careless, out="here", max_steps=60, **options)
    here = {record.task_id: record for record in records("here")}
    together = asyncio.Barrier(50)

    async def play(server, task_id, mode):
        episode = await start(server, task_id=task_id)
        moves = [e for e in here[task_id].events[1:] if isinstance(e, Message)]
        expected = (e for e in here[task_id].events if isinstance(e, Result) and e.side == "agent")
        async with Client(episode["mcp_chat_url"], mode=mode) as tools:
            await together.wait()
            for move in (move for move in moves if move.side == "agent"):
                if move.calls:
                    (call,) = move.calls
                    answer = await tools.call_tool(call.name, call.arguments)
                    assert said(answer) == next(expected).text
                else:
                    await tools.call_tool("talk_to_customer", {"text": move.text})

    async with duetbench.aserving(suite, port=0, out="there", max_steps=60, **options) as server:
        modes = ["auto", "legacy"] * 25
        await asyncio.gather(*(play(server, *pair) for pair in zip(here, modes, strict=True)))
    there = {record.task_id: record for record in records("there")}
    assert len(there) == 50
    assert {record.grade.strict for record in here.values()} == {0, 1}
    for task_id, record in here.items():
        assert there[task_id].grade == record.grade
        assert there[task_id].end == record.end
        assert story(there[task_id]) == story(record)


@pytest.mark.slow
async def test_fifty_trials_of_one_task_each_have_their_own_world():
    together = asyncio.Barrier(50)

    async def play(server, number):
        episode = await start(server)
        async with Client(episode["mcp_url"]) as tools:
            await tools.call_tool(
                "freeze", {"member_id": f"M{number % 2 + 1}", "note": f"{number}"}
            )
            await together.wait()
            members = [await tools.call_tool("get_member", {"member_id": m}) for m in ("M1", "M2")]
        assert {json.loads(said(member))["note"] for member in members} == {"", f"{number}"}
        return (await post(episode["url"], {"text": "It is frozen."}))["grade"]["strict"]

    async with serving(trials=50) as server:
        assert await asyncio.gather(*(play(server, n) for n in range(50))) == [1, 0] * 25


async def test_mcp_alone_is_enough():
    async with serving() as server:
        episode = await start(server)
        async with Client(episode["mcp_url"]) as plain, Client(episode["mcp_chat_url"]) as tools:
            domain, every = [{t.name for t in (await c.list_tools()).tools} for c in (plain, tools)]
            briefing = said(await tools.call_tool("read_briefing"))
            assert (await tools.call_tool("talk_to_customer", {"words": "Hi"})).is_error
            await tools.call_tool(**FREEZE)
            last = await tools.call_tool("talk_to_customer", {"text": "It is frozen."})
            late = await tools.call_tool("talk_to_customer", {"text": "Hello?"})
    assert every - domain == {"read_briefing", "talk_to_customer"}
    assert "Freeze on request." in briefing
    assert briefing.endswith(ASK)
    assert (said(last), last.is_error) == ("The episode has ended.", False)
    assert late.is_error
    assert records("run")[0].grade.strict == 1


async def test_no_user_mode_has_a_ticket_and_nobody_to_talk_to():
    async with serving(mode="no-user") as server:
        episode = await start(server)
        async with Client(episode["mcp_chat_url"]) as tools:
            names = {tool.name for tool in (await tools.list_tools()).tools}
        last = await post(episode["url"], {"calls": [FREEZE, {"name": "done"}]})
    assert episode["ticket"] == "Freeze M1."
    assert {"sign_in", "done"} <= names
    assert "talk_to_customer" not in names
    assert (last["grade"]["strict"], len(last["results"])) == (1, 1)


async def test_moves_are_refused_while_the_customer_thinks():
    thinking, go_on = asyncio.Event(), asyncio.Event()

    async def customer(view):
        if len(view.events) > 1:
            thinking.set()
            await go_on.wait()
        return await parts.customer(view)

    async with serving(customer=customer) as server:
        url = (await start(server))["url"]
        speaking = asyncio.create_task(post(url, {"text": "It is frozen."}))
        await thinking.wait()
        assert (await send("POST", url, {"calls": [FREEZE]}))[0] == 409
        assert (await send("DELETE", url))[0] == 409
        assert (await send("GET", url))[1]["your_turn"] is False
        go_on.set()
        verdict = (await speaking)["grade"]
    assert verdict["strict"] == 0
    cause, check = verdict["findings"][:2]
    assert ("freeze" in cause["detail"], "status" in check["detail"]) == (True, True)


@pytest.mark.parametrize(
    ("how", "ending"), [("delete", "interrupted"), ("idle", "timeout"), ("stop", "interrupted")]
)
async def test_an_abandoned_episode_fails_and_is_not_offered_again(how, ending):
    async with serving(idle_timeout=0.2 if how == "idle" else 600) as server:
        url = (await start(server))["url"]
        if how == "delete":
            await post(url, {"calls": [FREEZE]})
            assert (await send("DELETE", url))[1]["grade"]["strict"] == 0
        while how == "idle" and not (await send("GET", url))[1]["over"]:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
    async with serving() as server:
        for fields in ({}, {"task_id": parts.SECRET_ID}):
            assert (await send("POST", f"{server.url}/episodes", fields))[0] == 409
    assert [outcome(record) for record in records("run")] == [(0, ending, "agent")]


async def test_each_trial_is_offered_once_and_unplayed_ones_stay_in_the_score():
    suite = gym.suite(*(gym.task(name) for name in "abc"))
    async with serving(domain=suite, trials=2) as server:
        chosen = [await solve(await start(server, task_id="b")) for _ in range(2)]
        assert (await send("POST", f"{server.url}/episodes", {"task_id": "b"}))[0] == 409
        await solve(await start(server))
    assert [last["grade"]["trial"] for last in chosen] == [0, 1]
    assert (server.summary.planned, server.summary.graded) == (6, 3)
    assert duetbench.report("run").headline.pass_hat_k[1] == 0.5
    async with serving(domain=suite, trials=2) as server:
        for _ in range(3):
            await solve(await start(server))
        assert (await send("POST", f"{server.url}/episodes"))[0] == 409
    assert duetbench.report("run").headline.pass_hat_k[2] == 1


async def test_crashing_a_tool_reveals_nothing_and_counts_the_second_time():
    verdicts = []
    for _ in range(2):
        async with serving() as server:
            call = {"name": "share_cost", "arguments": {"people": 0}}
            verdicts.append((await post((await start(server))["url"], {"calls": [call]}))["grade"])
    assert verdicts[0] == {"strict": None, "reference": None, "ending": "tool_crash"}
    assert verdicts[1]["strict"] == 0


async def test_a_customer_outage_is_ungraded():
    async def customer(view):
        raise Outage("The provider is down.")

    async with serving(customer=customer) as server:
        episode = await start(server)
    assert (episode["over"], episode["grade"]["ending"]) == (True, "outage")
    assert server.summary.ungraded == 1


async def test_a_misconfigured_customer_stops_the_server():
    async def customer(view):
        raise Misconfigured("The key was refused.")

    async def use():
        async with serving(customer=customer) as server:
            assert (await start(server))["grade"] is None

    with pytest.raises(InputError, match="key was refused"):
        await use()


def test_the_blocking_form_saves_when_the_caller_fails():
    def use():
        with duetbench.serving(**parts.settings(port=0)) as server:
            urllib.request.urlopen(f"{server.url}/episodes", b"").close()
            raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        use()
    assert [outcome(record) for record in records("run")] == [(0, "interrupted", "agent")]


@pytest.mark.slow
@pytest.mark.parametrize(("stop", "trials", "status"), [("SIGINT", 1, 0), ("SIGTERM", 2, 3)])
def test_the_command_serves_until_it_is_stopped(stop, trials, status):
    flags = ["--port", "0", "--num-tasks", "1", "--trials", str(trials), "--out", "run", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([*DUET, "serve", *flags], **pipes) as process:
        try:
            url = re.search(r"http://\S+/episodes", process.stderr.readline())[0]
            with urllib.request.urlopen(url, b"") as response:
                secret = json.load(response)["url"].rpartition("/")[2]
        finally:
            process.send_signal(getattr(signal, stop))
        out, err = process.communicate()
    assert (process.returncode, json.loads(out)["graded"]) == (status, 1)
    assert secret not in out + err
    assert "Traceback" not in err
