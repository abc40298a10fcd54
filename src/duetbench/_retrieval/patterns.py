"""An agent's regular expressions, run within a budget of time and memory."""

import time
from collections.abc import Iterator

import regex

SECONDS = 2
_CHARACTERS = 16_000_000
_CORPUS = 1_000_000
"""The size of knowledge base that those two limits are for. A larger one gets more in step."""
_PATTERN_SIZE = 50_000

_PIECE = regex.compile(r"(?s)\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*+\]|\{(\d+)(?:,\d*)?\}|.")
# Recursion can use any amount of memory. Comments and verbose mode could hide a count from `_size`.
_UNBOUNDED = regex.compile(r"\(\?(?:[R&#]|[+-]?\d|P[>&]|[\w-]*[xV])")


class OverLimit(Exception):
    """The message says which limit, and is for the agent."""


class BadPattern(Exception):
    pass


class Budget:
    """The time and the amount of text that one search or command may use.

    Time is this thread's CPU time, so a busy machine does not change what an agent gets.
    """

    def __init__(self, corpus: int) -> None:
        """`corpus` is the number of characters in the documents."""
        scale = max(1, corpus / _CORPUS)
        self._deadline = time.thread_time() + SECONDS * scale
        self._characters = _CHARACTERS * scale

    def spend(self, characters: int) -> None:
        self._characters -= characters
        if self._characters < 0:
            raise OverLimit("This handles too much text. Narrow it down.")

    def seconds_left(self) -> float:
        if (left := self._deadline - time.thread_time()) <= 0:
            raise _too_slow()
        return left


class Pattern:
    def __init__(self, source: str, flags: int, budget: Budget) -> None:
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
        self._budget = budget
        self.groups = self._compiled.groups

    def found_in(self, text: str) -> bool:
        try:
            seconds = self._budget.seconds_left()
            return bool(self._compiled.search(text, timeout=seconds, concurrent=True))
        except (TimeoutError, MemoryError):
            raise _too_slow() from None

    def matches(self, text: str) -> "Iterator[regex.Match[str]]":
        try:
            seconds = self._budget.seconds_left()
            yield from self._compiled.finditer(text, timeout=seconds, concurrent=True)
        except (TimeoutError, MemoryError):
            raise _too_slow() from None


def _too_slow() -> OverLimit:
    return OverLimit("This took too long and was stopped. Try something simpler.")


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
