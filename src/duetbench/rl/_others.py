"""The players that do not learn, and fetching their moves."""

from collections.abc import AsyncGenerator, Callable, Collection, Mapping
from contextlib import AbstractAsyncContextManager, aclosing
from dataclasses import dataclass, replace

from duetbench._core.episode.episode import Episode
from duetbench._core.episode.events import End, Move
from duetbench._core.episode.view import Player, View
from duetbench._core.world.tools import Side
from duetbench._players.blame import (
    blame,
    carried_on,
    held_to,
    setback_of,
    without_a_way_on,
)
from duetbench._players.loop import leave, played, turns

Keep = Callable[[Episode], None]
"""Is given the episode after every move, so that a step that is cancelled loses none."""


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

    async def reply(self, episode: Episode, keep: Keep) -> Episode:
        """Play on until a learner is awaited, or it is over."""
        keep(episode)
        if episode.awaits not in self.players:
            return episode
        async with aclosing(turns(episode, self.players)) as moves:
            while episode.awaits in self.players:
                keep(episode := await anext(moves))
        return episode

    async def after(self, before: Episode, move: Move | None, now: Episode, keep: Keep) -> Episode:
        """A learner's move and the reply, from as far as they `now` are.

        After a setback they are tried once more, as on a resume.
        """
        first = await self.reply(await self._taken_up(before, move, now), keep)
        if first.end is None or first.end.gradable:
            return first
        # A player that keeps its own state cannot be asked again, because it would remember.
        if first.end.reason == "outage" or move is None:
            again = first
        else:
            again = first if self.residents else await self._again(before, move, first, keep)
            if again.end:
                again = replace(again, events=blame(again.events, [setback_of(first.end)]))
        if self.residents and (end := without_a_way_on(again)):
            return replace(again, events=(*again.events[:-1], end))
        return again

    def _is_theirs(self, end: End) -> bool:
        """Whether the setback came in the reply, or in going back over it."""
        return (end.side or end.fault) in self.players or end.reason == "replay_mismatch"

    async def _again(self, before: Episode, move: Move, first: Episode, keep: Keep) -> Episode:
        return await self.reply(await self._taken_up(before, move, first), keep)

    async def _taken_up(self, before: Episode, move: Move | None, now: Episode) -> Episode:
        """Where to go on from. A learner is not asked again, so its move is made again whole."""
        end, log = now.end, now.events[:-1] if now.end else now.events
        if now.awaits and len(log) > len(before.events):
            return now
        if end and not end.gradable and not (move and move.calls) and self._is_theirs(end):
            return carried_on(before, now.events)
        if move is None:
            return before  # The agent has not had a turn, so another opening erases nothing.
        again = await played(before, move)
        return held_to(log, again) if end else again
