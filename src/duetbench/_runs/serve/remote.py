"""An agent behind a URL, as a player in a run."""

import asyncio
import json
import uuid
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass
from typing import Protocol, Self, TypeVar

from duetbench._core.episode.events import Move
from duetbench._core.episode.task import Task
from duetbench._core.episode.view import Player, View
from duetbench._core.errors import InputError
from duetbench._core.usage import Usage
from duetbench._players.blame import PlayerFailed
from duetbench._players.models.diagnosis import CERTIFICATE_ADVICE
from duetbench._runs.serve.endpoint import TOKEN_VARIABLE, AgentUrl, BadStatus, Untrusted
from duetbench._runs.serve.protocol import (
    Json,
    Unreadable,
    briefing,
    heading,
    news,
    read_move,
    read_object,
)
from duetbench._runs.serve.relay import Relay, TurnedDown
from duetbench._runs.serve.site import NEEDS_MCP, Site, new_secret
from duetbench._system.listening import Listening

T = TypeVar("T")
Ask = Callable[[Json], Awaitable[Move]]

_CHECK_SECONDS = 20.0
_LAST_REPLY_SECONDS = 20.0
"""Long enough for one more model request, since the reply may say what the episode cost."""


class Wire(Protocol):
    """How turns travel to an endpoint."""

    @property
    def endpoint(self) -> AgentUrl: ...

    async def check(self) -> None:
        """Reach the endpoint without starting an episode, or raise `PlayerFailed`."""

    def new_episode(self) -> Ask: ...


@dataclass(frozen=True)
class HttpWire:
    endpoint: AgentUrl

    async def check(self) -> None:
        try:
            await self.endpoint.request("GET")
        except BadStatus as answer:  # The protocol has no GET, so most refusals are a sign of life.
            if answer.status in (401, 502, 503, 504):
                raise

    def new_episode(self) -> Ask:
        return self._ask

    async def _ask(self, turn: Json) -> Move:
        headers = {"content-type": "application/json"}
        reply = await self.endpoint.request("POST", json.dumps(turn).encode(), headers)
        return read_move(read_object(reply))


class RemoteAgent:
    """One for a run. While it is open, its episodes' tools are served over MCP."""

    def __init__(
        self, wire: Wire, listening: Listening, timeout: float, warn: Callable[[str], None]
    ) -> None:
        self.wire, self.timeout, self._warn = wire, timeout, warn
        self.site: Site[_RemotePlayer] = Site(listening)
        self._warned = False

    def open(self) -> AbstractAsyncContextManager[None]:
        return self.site.open()

    def note_failure(self) -> None:
        """Many agents never use MCP, so its absence is mentioned only once one fails."""
        if not self.site.has_mcp and not self._warned:
            self._warn(f"The agent failed. If it expects an mcp_url, it got none. {NEEDS_MCP}")
        self._warned = True

    async def check(self) -> None:
        """Only a refused key or a bad certificate stops a run."""
        shown = self.wire.endpoint.shown
        try:
            await _within(min(self.timeout, _CHECK_SECONDS), self.wire.check())
        except Untrusted as failure:
            raise InputError(f"{shown}: {failure} {CERTIFICATE_ADVICE}") from None
        except PlayerFailed as failure:
            if isinstance(failure, BadStatus) and failure.status == 401:
                raise InputError(
                    f"{shown} answered HTTP 401. Give its token in {TOKEN_VARIABLE}, or as "
                    '--agent-args \'{"token": "..."}\'. --no-preflight skips this check.'
                ) from None
            self._warn(f"{shown}: {failure} Every turn that it misses counts as its failure.")
            self._warned = True

    def seat(self, task: Task) -> Player:
        return _RemotePlayer(self)


class _RemotePlayer:
    """The endpoint's replies and its calls over MCP go through one relay, as they come."""

    def __init__(self, agent: RemoteAgent) -> None:
        self._agent, self._secret = agent, new_secret()
        self.relay = Relay(self._secret)
        self.late_usage: Usage | None = None

    async def __aenter__(self) -> Self:
        address = self._agent.site.add(self._secret, self)
        self._talking = asyncio.create_task(self._talk(address))
        return self

    async def __aexit__(self, *_: object) -> None:
        self.relay.close()
        self._agent.site.retire(self._secret)
        task = asyncio.current_task()
        try:
            # When a call over MCP was the last move, the agent has yet to answer its request.
            if task and not task.cancelling():
                await asyncio.wait([self._talking], timeout=_LAST_REPLY_SECONDS)
        finally:
            self._talking.cancel()
            await asyncio.wait([self._talking])

    async def __call__(self, view: View) -> Move:
        return await self.relay(view)

    async def _talk(self, address: str) -> None:
        agent, relay = self._agent, self.relay
        ask = agent.wire.new_episode()
        mcp_url = f"{address}/mcp" if agent.site.has_mcp else None
        names = heading(str(uuid.uuid4())) | {"mcp_url": mcp_url}
        with suppress(TurnedDown):  # The episode ended while the reply was awaited.
            view = await relay.opening()
            turn = briefing(view) | news(view.events)
            while not relay.over:
                move: Move | PlayerFailed
                try:
                    move = await _within(agent.timeout, ask(names | turn))
                except PlayerFailed as failure:
                    agent.note_failure()
                    move = failure
                if relay.over and isinstance(move, Move):
                    self.late_usage = move.usage
                turn = news(await relay.play(move))


async def _within(seconds: float, request: Awaitable[T]) -> T:
    """Whatever goes wrong with a request to the agent is its failure."""
    try:
        async with asyncio.timeout(seconds):
            return await request
    except PlayerFailed:
        raise
    except TimeoutError:
        raise PlayerFailed("timeout", f"The agent did not reply within {seconds:g} s.") from None
    except Exception as error:
        problem = str(error) if isinstance(error, Unreadable) else f"({type(error).__name__})"
        raise PlayerFailed("crash", f"The agent's reply cannot be read. {problem}") from None
