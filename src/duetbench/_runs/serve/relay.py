"""The agent's seat, for moves that arrive from outside the turn loop."""

import asyncio
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, field

from duetbench._core.episode.briefing import DONE
from duetbench._core.episode.events import Move, Result
from duetbench._core.episode.view import View
from duetbench._core.world.tools import Call, ToolSpec
from duetbench._players.blame import PlayerFailed
from duetbench._players.echoes import clean_move
from duetbench._players.function import storable
from duetbench._runs.serve.protocol import Seen
from duetbench._system.secrets import Secrets

ENDED = "The episode has ended."


class TurnedDown(Exception):
    """A request that is turned down, with its HTTP status. It leaves no trace in the episode."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(slots=True)
class _Offer:
    move: Move | PlayerFailed
    answer: asyncio.Future[Seen] = field(default_factory=asyncio.Future)


class Relay:
    """The loop calls it as a player, and the outside calls `play`. It holds only the agent's view.

    Calls that arrive together are played one by one. Words end the turn as soon as they arrive.
    """

    def __init__(self, secret: str) -> None:
        """`secret` is the one in the episode's address, which must not reach the log."""
        self.view: View | None = None
        self.over = False
        self._secrets = Secrets([secret])
        self._offers: asyncio.Queue[_Offer] = asyncio.Queue()
        self._playing: _Offer | None = None
        self._its_turn = False
        self._begun = asyncio.Event()

    async def __call__(self, view: View) -> Move:
        self._show(view)
        if self._offers.empty():
            self._its_turn = True
        self._playing = await self._offers.get()
        if isinstance(move := self._playing.move, PlayerFailed):
            raise move
        return move

    def close(self, view: View | None = None) -> None:
        """Answer the move that ended the conversation, and refuse all that come after it."""
        self.over, self._its_turn = True, False
        self._show(view or self.view)
        while not self._offers.empty():
            if not (answer := self._offers.get_nowait().answer).done():
                answer.set_exception(TurnedDown(410, ENDED))

    @property
    def its_turn(self) -> bool:
        return self._its_turn

    async def opening(self) -> View:
        """The view at the agent's first turn."""
        await self._begun.wait()
        if self.view is None:
            raise TurnedDown(410, ENDED)
        return self.view

    def play(self, move: Move | PlayerFailed) -> Awaitable[Seen]:
        """Queue a move at once. Awaiting gives what the agent sees until it may move again."""
        if self.over:
            raise TurnedDown(410, ENDED)
        if not self._its_turn:
            raise TurnedDown(409, "It is not the agent's turn. Wait for the customer's reply.")
        if isinstance(move, PlayerFailed):
            offer = _Offer(PlayerFailed(move.reason, self._secrets.without_any(str(move))))
        else:
            offer = _Offer(clean_move(storable(move), None, self._secrets))
        self._its_turn = isinstance(move, Move) and bool(move.calls)
        self._offers.put_nowait(offer)
        return offer.answer

    @property
    def tools(self) -> Sequence[ToolSpec]:
        return self.view.tools if self.view else ()

    async def call(self, call: Call) -> tuple[str, bool]:
        """One call as a move of its own: the result's text, and whether it is an error."""
        for event in await self.play(Move(calls=[call])):
            if isinstance(event, Result):
                return event.text, event.error
        return ENDED, call.name != DONE.name

    def _show(self, view: View | None) -> None:
        known = len(self.view.events) if self.view else 0
        self.view, offer, self._playing = view, self._playing, None
        self._begun.set()
        if view and offer and not offer.answer.done():
            offer.answer.set_result(view.events[known:])
