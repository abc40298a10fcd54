"""The players that do not learn: fetching their moves, and whose doing it is when they fail."""

from collections.abc import AsyncGenerator, Collection, Mapping
from contextlib import AbstractAsyncContextManager, aclosing
from dataclasses import dataclass, replace

from duetbench._core.episode.episode import Episode
from duetbench._core.episode.events import End, Move
from duetbench._core.episode.view import Player, View
from duetbench._core.errors import InputError
from duetbench._core.world.tools import Side
from duetbench._players.loop import leave, played, turns, without_secrets
from duetbench._players.models.chat import Misconfigured

_HARMLESS = Move("One moment, please.")


class Resident:
    """Keeps a stateful player entered between steps.

    An async generator holds it, so the event loop lets it leave if its rollout is dropped.
    """

    def __init__(self, player: Player) -> None:
        self._player = player
        self._stay: AsyncGenerator[None] | None = None

    async def __call__(self, view: View) -> Move:
        if self._stay is None:
            self._stay = _stay(self._player)
            await anext(self._stay)
        return await self._player(view)

    async def leave(self) -> None:
        if self._stay and not self._stay.ag_running:  # type: ignore[attr-defined]
            await self._stay.aclose()


async def _stay(player: Player) -> AsyncGenerator[None]:
    assert isinstance(player, AbstractAsyncContextManager)
    await player.__aenter__()
    try:
        yield
    finally:
        await leave(player, "player")


@dataclass(frozen=True, slots=True)
class Others:
    players: Mapping[Side, Player]

    @property
    def residents(self) -> Collection[Resident]:
        return [player for player in self.players.values() if isinstance(player, Resident)]

    async def leave(self) -> None:
        for resident in self.residents:
            await resident.leave()

    async def reply(self, episode: Episode) -> Episode:
        """Play on until a learner is awaited, or it is over."""
        if episode.awaits not in self.players:
            return episode
        try:
            async with aclosing(turns(episode, self.players)) as moves:
                while episode.awaits in self.players:
                    episode = await anext(moves)
        except Misconfigured as error:
            raise InputError(str(error)) from None
        return episode

    async def after(self, before: Episode, move: Move) -> Episode:
        """A learner's move and the reply. A setback that the move brings about twice is its own."""
        side, moved = before.view.side, await _played(before, move)
        if _backfired(moved.end):
            moved = await _played(before, move)
            if _backfired(moved.end):
                return _blamed(moved, side)
        if moved.end:
            return moved
        first = await self.reply(moved)
        if side != "agent" or not _may_be_provoked(first.end):
            return first
        # A stateful customer cannot be asked again, because it would remember.
        again = first if self.residents else await self.reply(moved)
        if not (first.end and again.end and _may_be_provoked(again.end)):
            return again
        if first.end.reason != again.end.reason:
            return again
        flooded = again.end.reason == "context_overflow"
        return _blamed(again, side) if flooded or await self._copes(before) else again

    async def _copes(self, before: Episode) -> bool:
        """Whether the customer can answer a harmless message. If not, it is simply broken."""
        if self.residents:
            return False
        end = (await self.reply(before.play(_HARMLESS))).end
        return end is None or end.gradable


async def _played(before: Episode, move: Move) -> Episode:
    try:
        return await played(before, move)
    except Misconfigured as error:
        raise InputError(str(error)) from None


def _backfired(end: End | None) -> bool:
    """Whether a move's own calls crashed a tool, or were more than a search would take."""
    return _may_be_provoked(end) and end is not None and end.fault != "customer"


def _may_be_provoked(end: End | None) -> bool:
    """A provider that is down has nothing to do with the agent, but one that refuses may have."""
    if end is None or end.gradable:
        return False
    return end.reason != "outage"


def _blamed(episode: Episode, side: Side) -> Episode:
    *events, end = episode.events
    assert isinstance(end, End)
    detail = f"{without_secrets(end.detail)} The {side}'s move brought this about."
    return replace(episode, events=(*events, replace(end, fault=side, detail=detail)))
