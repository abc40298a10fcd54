"""How many requests one model gets at a time: fewer under rate limits, and more again after."""

import asyncio
import math
from collections import deque


class Pace:
    """There is no limit until a request is turned away.

    Each one that is takes away one place, so a burst leaves as many as the server accepted, and a
    stray refusal costs next to nothing. Places come back faster the longer all goes well.
    """

    def __init__(self) -> None:
        self.limit = math.inf
        self.answered = 0
        self._in_flight = 0
        self._streak = 0
        self._waiting: deque[asyncio.Future[None]] = deque()

    async def __aenter__(self) -> None:
        if self._in_flight + 1 <= self.limit and not self._waiting:
            self._in_flight += 1
            return
        self._waiting.append(place := asyncio.get_running_loop().create_future())
        try:
            await place
        except asyncio.CancelledError:
            if not place.cancelled():  # It had been given a place.
                await self.__aexit__()
            raise

    async def __aexit__(self, *_: object) -> None:
        self._in_flight -= 1
        while self._waiting and self._in_flight + 1 <= self.limit:
            if not (place := self._waiting.popleft()).done():
                self._in_flight += 1
                place.set_result(None)

    def turned_away(self) -> None:
        self.limit, self._streak = max(min(self.limit, self._in_flight) - 1, 1), 0

    def crowded_out(self) -> None:
        """A full cache fails only the few requests that are running, however many are queued."""
        self.limit, self._streak = max(min(self.limit, self._in_flight) // 2, 1), 0

    @property
    def has_company(self) -> bool:
        return self._in_flight > 1

    def served(self) -> None:
        self.answered += 1
        self._streak += 1
        self.limit += min(0.05 + self._streak / 100, 1)
