"""An agent's regular expressions, run within a budget of time and memory."""

import time

import regex

from duetbench._retrieval import limits
from duetbench._retrieval.limits import TOO_SLOW, OverLimit

_PATTERN_SIZE = 50_000

_PIECE = regex.compile(r"(?s)\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*+\]|\{(\d+)(?:,\d*)?\}|.")
# Recursion can use any amount of memory. Comments and verbose mode could hide a count from `_size`.
_UNBOUNDED = regex.compile(r"\(\?(?:[R&#]|[+-]?\d|P[>&]|[\w-]*[xV])")


class BadPattern(Exception):
    pass


class Pattern:
    def __init__(self, source: str, flags: int, characters: int) -> None:
        """`characters` is the size of the documents. All searches share one limit on time."""
        self._deadline = time.thread_time() + limits.SECONDS * limits.scale(characters)
        if _UNBOUNDED.search(regex.sub(r"(?s)\\.", "_", source)):
            raise OverLimit("Recursion, comments and verbose mode are not allowed in a pattern.")
        if _size(source) > _PATTERN_SIZE:
            raise OverLimit("The pattern is too large. Use smaller counts in {}.")
        try:
            self._compiled = regex.compile(source, flags, cache_pattern=False)
        except (regex.error, ValueError, KeyError, OverflowError) as error:
            raise BadPattern(getattr(error, "msg", "invalid pattern")) from None
        except RecursionError:
            raise OverLimit("The pattern is nested too deeply.") from None

    def count_in(self, text: str) -> int:
        if (seconds := self._deadline - time.thread_time()) <= 0:
            raise OverLimit(TOO_SLOW)
        try:
            return sum(1 for _ in self._compiled.finditer(text, timeout=seconds, concurrent=True))
        except (TimeoutError, MemoryError):
            raise OverLimit(TOO_SLOW) from None


def _size(source: str) -> int:
    """Roughly the compiled size. `regex` compiles `a{3}` as `aaa`, so nested counts multiply."""
    groups = [[0]]
    for piece in _PIECE.finditer(source[: _PATTERN_SIZE + 1]):
        sizes = groups[-1]
        if piece[0] == "(":
            groups.append([0])
        elif piece[0] == ")" and len(groups) > 1:
            inside = sum(groups.pop())
            groups[-1].append(inside + 1)
        elif piece[1] or piece[0] == "+":
            sizes[-1] = min(sizes[-1] * (int((piece[1] or "1")[:9]) + 1), _PATTERN_SIZE + 1)
        else:
            sizes.append(1)
    return max(len(source), sum(map(sum, groups)))
