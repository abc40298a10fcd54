"""The limit on the size of a server's reply, which is counted as it arrives and is unpacked."""

from collections.abc import AsyncGenerator, AsyncIterable, Iterable, Iterator

from duetbench._players.models.failures import Cause, Failure

WHOLE_BYTES = 32_000_000
STREAMED_BYTES = 128_000_000
"""Larger, since a stream spends up to 300 bytes on each token."""


class TooLong(Failure):
    def __init__(self, limit: int) -> None:
        words = f"it was broken off at the limit of {limit // 1_000_000} MB"
        super().__init__(None, words, cause=Cause.TOO_LONG)


class ReplySize:
    """Passes on the chunks of one reply, and raises `TooLong` once they are over the limit."""

    def __init__(self, *, streamed: bool) -> None:
        self._limit, self._size = STREAMED_BYTES if streamed else WHOLE_BYTES, 0

    async def limit(self, chunks: AsyncIterable[bytes]) -> AsyncGenerator[bytes]:
        """It gives whole lines, since some libraries take quadratic time to piece one together."""
        held: list[bytes] = []
        async for chunk in chunks:
            held.append(self._counted(chunk))
            if b"\n" in chunk:
                yield b"".join(held)
                held.clear()
        yield b"".join(held)

    def limit_blocking(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        return map(self._counted, chunks)

    def _counted(self, chunk: bytes) -> bytes:
        self._size += len(chunk)
        if self._size > self._limit:
            raise TooLong(self._limit)
        return chunk
