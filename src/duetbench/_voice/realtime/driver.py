"""Carries a session over WebSockets, one after another, and decides whose fault a failure is."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from duetbench._core.episode.view import View
from duetbench._core.usage import Usage
from duetbench._players.blame import PlayerFailed
from duetbench._players.models import Misconfigured
from duetbench._players.models.diagnosis import Diagnosis, by_cause, no_reply
from duetbench._players.models.failures import Cause, Failure
from duetbench._system.secrets import quoted
from duetbench._voice.agent import TICK_MS, Incoming, Outgoing
from duetbench._voice.realtime.link import SocketLink
from duetbench._voice.realtime.session import ReplyFailed
from duetbench._voice.realtime.target import Target

_PINGS_BEFORE_GIVING_UP = 8


@asynccontextmanager
async def dial(target: Target, view: View) -> AsyncIterator["RealtimeAgent"]:
    agent = RealtimeAgent(target, view)
    try:
        await agent.catch_up()
        yield agent
    finally:
        await agent.hang_up()


class RealtimeAgent:
    """The line's clock stands still while it reconnects, so an outage adds no latency."""

    paced = True

    def __init__(self, target: Target, view: View) -> None:
        self._target, self._timeout = target, target.arguments.timeout
        self._session = target.protocol(view, target.endpoint.model, target.settings, target.prices)
        self._link: SocketLink | None = None
        self._was_accepted = False
        self._failures = self._answered = 0
        self._frames = self._quiet_ticks = 0

    async def tick(self, incoming: Incoming) -> Outgoing:
        self._session.hear(incoming)
        await self.catch_up()
        return self._session.outgoing()

    async def catch_up(self) -> None:
        """Take in what has arrived and send what is due, on a new connection if need be."""
        while True:
            try:
                async with asyncio.timeout(self._timeout):
                    return await self._exchange()
            except TimeoutError:
                failure = self._silence()
            except Failure as caught:
                failure = caught
            wait = self._wait(failure)
            if not isinstance(failure, ReplyFailed):
                await self.hang_up()
            if wait is None:
                raise self._error(failure)
            await asyncio.sleep(wait)

    async def hang_up(self) -> None:
        link, self._link = self._link, None
        if link:
            await link.close()

    async def _exchange(self) -> None:
        link = self._link or await self._connect()
        while link.waiting:
            await self._receive(link)
        if self._session.wants_to_move:
            await self.hang_up()  # Gemini does not resume a session that is still open.
            link = await self._connect()
        self._quiet_ticks = self._quiet_ticks + 1 if link.frames == self._frames else 0
        self._frames = link.frames
        if max(self._quiet_ticks * TICK_MS, self._session.waited_ms) > 1000 * self._timeout:
            raise self._silence()
        # A server with nothing to say still answers pings, which tells it from a dead socket.
        every = max(int(1000 * self._timeout / TICK_MS / _PINGS_BEFORE_GIVING_UP), 1)
        await link.send(self._session.messages(), ping=self._quiet_ticks % every == every - 1)

    async def _connect(self) -> SocketLink:
        link = self._link = SocketLink(self._target)
        await link.open()
        self._session.begin()
        await link.send(self._session.messages())
        while not self._session.ready:
            await self._receive(link)
        self._was_accepted, self._frames = True, 0
        await link.send(self._session.messages())
        return link

    async def _receive(self, link: SocketLink) -> None:
        frame = await link.next()
        try:
            self._session.receive(json.loads(frame))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise Failure(None, "it sent a message that is not of its protocol") from None

    def _silence(self) -> Failure:
        return Failure(None, f"no answer within {self._timeout:g} seconds")

    def _wait(self, failure: Failure) -> float | None:
        """Seconds until the next attempt, or None if there should be none."""
        if self._session.answered > self._answered:
            self._failures, self._answered = 0, self._session.answered
        self._failures += 1
        self._session.usage += Usage(requests=int(not isinstance(failure, ReplyFailed)))
        if self._is_final(failure) or self._failures > self._target.arguments.retries:
            return None
        return failure.wait(self._failures - 1)

    def _is_final(self, failure: Failure) -> bool:
        """Once the set-up has been accepted, a refusal may be of that one session only."""
        if failure.cause in (Cause.KEY, Cause.QUOTA, Cause.OVERFLOW) or not failure.sent:
            return True
        return failure.cause is not Cause.PASSING and not self._was_accepted

    def _error(self, failure: Failure) -> Exception:
        target, cause = self._target, failure.cause
        name = f"The voice agent {target.endpoint.model} at {target.description['url']}"
        words = quoted(failure.message)
        if cause in (Cause.KEY, Cause.QUOTA, Cause.CERTIFICATE, Cause.OVERFLOW):
            found = by_cause(failure, target.endpoint, "agent", self._failures)
        elif self._is_final(failure):
            fix = "Check --agent, --agent-url and --agent-args."
            found = Diagnosis(Misconfigured, "cannot be used as it is set up", fix)
        elif cause is not Cause.PASSING and self._session.garbled:
            # Its own fault. Otherwise an agent could earn a retry with a tool call that breaks it.
            detail = f"{name} refused to go on after its own malformed call ({words})."
            return PlayerFailed("crash", detail)
        else:
            found = no_reply(self._failures)
        return found.error(name, words, self._session.usage)
