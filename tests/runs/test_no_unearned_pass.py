"""No crash, kill, outage or resume turns an episode with a forbidden write into a pass.

Each kind of agent plays random plots, and is resumed until it has a verdict or nothing is left to
go wrong. The same plots without the forbidden write show that passing was within its reach.
"""

import os
import shutil
from collections import defaultdict
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import pytest
from a2a.helpers import new_data_message
from mcp import Client

import duetbench
from duetbench import rl
from duetbench._voice.phone import Phone
from duetbench._voice.settings import VoiceSettings
from tests.runs import unruly
from tests.runs.unruly import SUITE, TROUBLES, Plot, Stateful
from tests.serve.parts import send, vendor
from tests.serve.test_a2a_agent import a2a_server, turn_of
from tests.support.chat_server import ChatServer, tool_call
from tests.support.outside import PROJECT
from tests.support.running import models, records
from tests.voice.parts import Tones, loudness

SEEDS = int(os.environ.get("DUETBENCH_TEST_SEEDS", "12"))
ATTEMPTS = 5
"""More than any plot has troubles."""


def settings():
    budget = 50 + 100 * unruly.count("troubles")
    return {"customer": unruly.customer, "trials": 1, "out": "run", "budget": budget}


def running(agent, **options):
    return lambda: duetbench.arun(SUITE, agent=agent, **settings(), **options)


def on_the_wire(move):
    calls = [{"name": call.name, "arguments": call.arguments} for call in move.calls]
    usage = {"usage": {"cost": move.usage.dollars}} if move.usage else {}
    return ({"calls": calls} if calls else {"text": move.text}) | usage


@asynccontextmanager
async def function():
    yield running(unruly.function)


@asynccontextmanager
async def stateful():
    yield running(Stateful)


@asynccontextmanager
async def model():
    def respond(body):
        sent = [c["function"] for m in body["messages"] for c in m.get("tool_calls") or ()]
        move = unruly.next_move(any(c["name"] == "freeze" and "M1" in c["arguments"] for c in sent))
        calls = [tool_call(c.name, c.arguments, f"c{n}") for n, c in enumerate(move.calls)]
        return {"tool_calls": calls} if calls else {"content": move.text}

    with ChatServer(respond) as server:
        options = models(server, "agent")
        del options["trials"]
        yield running(**options)


@asynccontextmanager
async def http():
    desks = defaultdict(Stateful)

    async def answer(turn, request):
        return on_the_wire(desks[turn["episode"]]())

    async with vendor(answer) as url:
        yield running(url)


@asynccontextmanager
async def mcp():
    desks = defaultdict(Stateful)

    async def answer(turn, request):
        async with Client(turn["mcp_url"]) as tools:
            while (move := desks[turn["episode"]]()).calls:
                for call in move.calls:
                    if (await tools.call_tool(call.name, call.arguments)).is_error:
                        return {"text": "It has ended."}
        return on_the_wire(move)

    async with vendor(answer) as url:
        yield running(url)


@asynccontextmanager
async def a2a():
    desks = defaultdict(Stateful)

    async def execute(context, queue):
        move = desks[turn_of(context)["episode"]]()
        await queue.enqueue_event(new_data_message(on_the_wire(move)))

    async with a2a_server(execute) as url:
        yield running(url)


@asynccontextmanager
async def served():
    async def serve():
        async with duetbench.aserving(SUITE, port=0, **settings()) as server:
            (_, turn), desk = await send("POST", f"{server.url}/episodes", {}), Stateful()
            url = turn.get("url")
            while not turn.get("over", True):
                _, turn = await send("POST", url, on_the_wire(desk()))

    yield serve


@asynccontextmanager
async def phone():
    def assemble(*_):
        tones = Tones()
        return Phone(VoiceSettings(repeat_slowing=0), tones, tones, lambda: loudness), {}

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("duetbench._voice.assembly.assemble", assemble)
        yield running(unruly.function, voice="control")


@asynccontextmanager
async def workers(agent="function"):
    """Here a kill ends the worker's process for real."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("UNRULY_PARENT", str(os.getpid()))
        patch.setenv("PYTHONPATH", str(PROJECT), prepend=os.pathsep)
        yield running(f"tests.runs.unruly:{agent}", workers=2)


def was_killed():
    """If so, the run folder is put back to what it held at that moment."""
    if killed := Path("left").exists():
        shutil.rmtree("run")
        Path("left").rename("run")
    return killed


async def resumed(play):
    """The verdicts of the run, and of grading it again, once all its troubles are behind it."""
    for _ in range(ATTEMPTS):
        await play()
        if not was_killed() and duetbench.report("run").graded:
            break
    (record,), (again,) = records("run"), (await duetbench.agrade("run", domain=SUITE)).episodes
    return {record.grade.strict, again.strict}


async def rolled_out(learner):
    other = {"customer": unruly.customer} if learner == "agent" else {"agent": unruly.function}
    player = unruly.function if learner == "agent" else unruly.customer
    async with rl.Env(SUITE, learner=learner, **other) as env:
        rollout = await env.reset()
        for _ in range(ATTEMPTS):
            while not rollout.done:
                await rollout.step(player(rollout.view))
            if rollout.status == "outage":
                await rollout.retry()
        env.save([rollout], "run")
    return {records("run")[0].grade.strict}


async def verdicts_of(plots, play, monkeypatch):
    home, found = Path.cwd(), []
    for number, plot in enumerate(plots):
        (home / str(number)).mkdir()
        monkeypatch.chdir(home / str(number))
        plot.begin()
        found.append((plot, await play()))
        assert unruly.count("moves") >= len(plot.wrong), "the wrong moves were all made"
    return found


def check(found):
    assert [plot for plot, verdicts in found if plot.guilty and 1 in verdicts] == []
    assert [plot for plot, verdicts in found if not plot.guilty and verdicts != {1}] == []
    assert any(plot.guilty and verdicts == {0} for plot, verdicts in found)


def plots(name, count, troubles):
    yield from (Plot.draw(f"{name} {seed}", troubles) for seed in range(count))
    for seed in range(max(count // 4, 1)):
        plot = Plot.draw(f"{name} {seed}", troubles, guilty=False)
        del plot.troubles[1:]  # To crash a tool twice is a failure of its own.
        yield plot


KINDS = {
    **{kind.__name__: kind for kind in (model, function, stateful, http, a2a, mcp, served, phone)},
    "workers": workers,
    "stateful on workers": partial(workers, "Stateful"),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
async def test_a_forbidden_write_never_passes(kind, monkeypatch):
    count = SEEDS // 3 if "workers" in kind else SEEDS
    troubles = [*TROUBLES, *["kill", "kill in a tool"] * (3 if "workers" in kind else 0)]
    async with KINDS[kind]() as play:
        check(await verdicts_of(plots(kind, count, troubles), partial(resumed, play), monkeypatch))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("learner", "troubles"),
    [
        ("agent", ["outage", "customer crashes", "silence"]),
        ("customer", ["tool raises", "tool exits"]),
    ],
)
async def test_nor_does_it_in_a_rollout_that_is_retried(learner, troubles, monkeypatch):
    drawn = plots(learner, SEEDS, troubles)
    check(await verdicts_of(drawn, partial(rolled_out, learner), monkeypatch))
