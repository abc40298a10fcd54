"""Notices a server that drops part of a prompt without saying so, as Ollama does.

The only sign is the count of prompt tokens in the reply. A suspicious count proves nothing, since
chat templates also leave out old reasoning. So it is tested: the same request is sent again with
padding, and a server that read it all must count the padding too.
"""

import asyncio
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import replace

from duetbench._players.models.chat import ChatMessage, Request

Count = Callable[[Request], Awaitable[int | None]]
"""Sends a request, and gives the prompt tokens that the server counted, if it answered."""

_MOST_CHARACTERS_A_TOKEN = 6
_WINDOW_STEP = 1024
"""Context windows are multiples of this, and none is so small."""
_TINY = Request([ChatMessage("user", "Hello.")])


class TruncationCheck:
    def __init__(self, count: Count) -> None:
        self._count = count
        self._one_at_a_time = asyncio.Lock()
        self._largest_count = 0
        self._cleared_size = 0.0
        """Requests of up to so many characters need no test."""
        self.tiny_count: int | None = None
        """What the server counted for a very short request."""

    async def finds_a_loss(self, request: Request, counted: int) -> bool:
        """Call this with every reply's count."""
        self._largest_count = max(self._largest_count, counted)
        if not self._is_odd(request, counted):
            return False
        async with self._one_at_a_time:
            if request.size <= self._cleared_size:
                return False
            words = max(counted // 4, 64)
            with_padding = await self._count(_padded(request, words))
            if with_padding is not None and with_padding < counted + words / 2:
                self.tiny_count = self.tiny_count or await self._count(_TINY)
                # A server that always reports one count is not counting.
                if self.tiny_count != counted:
                    return True
            self._cleared_size = request.size * 1.1
            return False

    def _is_odd(self, request: Request, counted: int) -> bool:
        """Whether the count fills a window exactly, or has grown less than the conversation."""
        before, added = 0, 0
        for message in reversed(request.messages):
            if message.counted is not None:
                before = message.counted
                break
            added += message.size
        else:
            added = request.size
        request.messages[-1].counted = counted
        if self._largest_count <= _WINDOW_STEP or counted == self.tiny_count:
            return False
        fills_a_window = (counted + 1) % _WINDOW_STEP <= 1
        return fills_a_window or counted < before + added // _MOST_CHARACTERS_A_TOKEN


def _padded(request: Request, words: int) -> Request:
    """The padding goes into the first user message, since the oldest ones are dropped first."""
    messages = list(request.messages)
    place = next((i for i, message in enumerate(messages) if message.role == "user"), 0)
    messages[place] = replace(messages[place], text=messages[place].text + " pad" * words)
    # Some servers count only what is not in their cache, so the prompt has to start anew.
    messages[0] = replace(messages[0], text=f"{uuid.uuid4().hex[:8]} {messages[0].text}")
    return replace(request, messages=messages)
