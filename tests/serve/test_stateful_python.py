import asyncio
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import pytest

from duetbench import InputError
from duetbench._players.models import Outage
from tests.serve import parts
from tests.serve.parts import outcome, run
from tests.support.gym import FREEZE


class Desk:
    """Right only if no other conversation shares it."""

    def __init__(self):
        self.moves = [FREEZE, "It is frozen."]

    def __call__(self, view):
        return self.moves.pop(0)


def factory():
    return Desk()


async def async_factory():
    return Desk()


@pytest.mark.parametrize("agent", [Desk, factory, async_factory, "own_desk:Desk"])
async def test_each_conversation_gets_its_own_player(agent, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    source = "from tests.serve.test_stateful_python import Desk"
    await asyncio.to_thread(Path("own_desk.py").write_text, source, encoding="utf-8")
    assert [record.grade.strict for record in await run(agent, trials=3)] == [1] * 3


@pytest.mark.parametrize("kind", ["sync", "async"])
@pytest.mark.parametrize("player", [Desk, lambda: lambda view: 1 / 0])
async def test_a_context_manager_is_left_however_the_conversation_ends(kind, player):
    log = []

    @contextmanager
    def plain():
        log.append("in")
        yield player()
        log.append("out")

    @asynccontextmanager
    async def waiting():
        with plain() as made:
            yield made

    stored = await run(plain if kind == "sync" else waiting, trials=2, concurrency=1)
    assert log == ["in", "out"] * 2
    assert {record.grade.strict for record in stored} == {player is Desk}


async def test_a_failure_to_start_is_counted_and_one_to_clean_up_only_warns(caplog):
    class Unborn(Desk):
        def __init__(self):
            raise KeyError("model")

    class Messy(Desk):
        async def __aenter__(self):
            return self

        async def __aexit__(self, *_):
            raise OSError("still open")

    assert outcome(*await run(Unborn, out="unborn")) == (0, "crash", "agent")
    assert outcome(*await run(Messy, out="messy")) == (1, "stop", None)
    assert "still open" in caplog.text


async def test_an_ungraded_attempt_starts_afresh():
    down, made = [True], []

    def agent():
        made.append(Desk())
        return made[-1]

    async def customer(view):
        if down and len(view.events) > 1:
            raise Outage("The provider is down.")
        return await parts.customer(view)

    assert outcome(*await run(agent, customer=customer))[0] is None
    down.clear()
    (record,) = await run(agent, customer=customer)
    assert record.grade.strict == 1
    assert [desk.moves for desk in made] == [[], []]


async def test_a_class_that_needs_arguments_is_refused():
    class Needy(Desk):
        def __init__(self, model):
            pass

    with pytest.raises(InputError, match="without arguments"):
        await run(Needy)
