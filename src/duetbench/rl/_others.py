"""The players that do not learn, and fetching their moves."""

from collections.abc import AsyncGenerator, Collection, Mapping
from contextlib import AbstractAsyncContextManager, aclosing
from dataclasses import dataclass, replace

from duetbench._core.episode.episode import Episode
from duetbench._core.episode.events import Move
from duetbench._core.episode.view import Player, View
from duetbench._core.world.tools import Side
from duetbench._players.blame import blame, setback_of
from duetbench._players.loop import leave, played, turns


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
        async with aclosing(turns(episode, self.players)) as moves:
            while episode.awaits in self.players:
                episode = await anext(moves)
        return episode

    async def after(self, before: Episode, move: Move) -> Episode:
        """A learner's move and the reply. After a setback both are tried again, as on a resume."""
        first = await self._try(before, move)
        if first.end is None or first.end.gradable or first.end.reason == "outage":
            return first
        # A player that keeps its own state cannot be asked again, because it would remember.
        again = first if self.residents else await self._try(before, move)
        return (
            replace(again, events=blame(again.events, [setback_of(first.end)]))
            if again.end
            else again
        )

    async def _try(self, before: Episode, move: Move) -> Episode:
        return await self.reply(await played(before, move))
