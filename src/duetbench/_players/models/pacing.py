"""How many requests one model gets at a time: fewer under rate limits, and more again after."""

import asyncio
import math
from collections import deque


class Pace:
    """A limit on concurrent requests, entered with `async with`. It starts out unlimited.

    Each rate-limited request lowers it by one, so a burst leaves it at what the server accepted,
    and a stray refusal costs little. It rises faster the longer requests succeed.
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
        """Halve the limit: a full server cache fails too few requests to lower it one by one."""
        self.limit, self._streak = max(min(self.limit, self._in_flight) // 2, 1), 0

    @property
    def has_company(self) -> bool:
        """Whether other requests are in flight too."""
        return self._in_flight > 1

    def served(self) -> None:
        self.answered += 1
        self._streak += 1
        self.limit += min(0.05 + self._streak / 100, 1)
