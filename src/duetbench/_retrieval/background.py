"""An event loop in a thread of its own, so that a synchronous tool can use async clients."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import CancelledError
from typing import Any, TypeVar

from duetbench._players.models import Outage

T = TypeVar("T")


class Background:
    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._lock = threading.Lock()
        self.closers: list[Callable[[], Awaitable[None]]] = []
        """Functions that close the clients which use this loop."""

    def wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=_serve, args=[self._loop], daemon=True).start()
            future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        except CancelledError:
            raise Outage("The search was stopped.") from None

    async def close(self) -> None:
        """Cancels what is under way."""
        with self._lock:
            loop, self._loop = self._loop, None
        if loop:
            await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(self._wind_up(), loop))
            loop.call_soon_threadsafe(loop.stop)

    async def _wind_up(self) -> None:
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
        for close in self.closers:
            await close()


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    loop.run_forever()
    loop.close()
