"""Which task comes next: a suite's in shuffled rounds, or generated ones by a schedule."""

import random
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

from duetbench._core.episode.briefing import unplayable
from duetbench._core.episode.events import Mode
from duetbench._core.episode.suite import Suite
from duetbench._core.episode.task import Task
from duetbench._core.errors import InputError
from duetbench._tasks.generation.stream import DIFFICULTIES, checked_difficulty, generated_tasks

Schedule = int | Callable[[int], int] | None
"""A difficulty, a function of how many tasks have been drawn, or None to take each in turn."""
Draws = Iterator[tuple[Task, int | None]]
"""Tasks without end, each with the difficulty that it was generated at."""
_MAX_UNPLAYABLE = 200


@dataclass(frozen=True, kw_only=True)
class Rising:
    """A difficulty that rises from `start` to `end` in equal stages `over` so many tasks."""

    start: int = 1
    end: int = 10
    over: int = 10_000

    def __post_init__(self) -> None:
        if checked_difficulty(self.start) > checked_difficulty(self.end) or self.over < 1:
            raise InputError("Rising needs a start no higher than its end, over at least 1 task.")

    def __call__(self, drawn: int) -> int:
        return min(self.start + drawn * (self.end - self.start + 1) // self.over, self.end)


@dataclass(kw_only=True)
class Adaptive:
    """A difficulty that follows the pass rate of the last `window` rollouts at its `level`.

    It goes up by one when that is above `high`, and down by one when it is below `low`.
    """

    level: int = 1
    low: float = 0.3
    high: float = 0.7
    window: int = 64
    _recent: deque[bool] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        checked_difficulty(self.level)
        if not 0 <= self.low <= self.high <= 1 or self.window < 1:
            raise InputError("Adaptive needs 0 <= low <= high <= 1, and a window of at least 1.")
        self._recent = deque(maxlen=self.window)

    def __call__(self, drawn: int) -> int:
        return self.level

    def _note(self, difficulty: int | None, passed: bool) -> None:
        if difficulty != self.level:  # A rollout that began before the level last moved.
            return
        self._recent.append(passed)
        if len(self._recent) == self.window:
            rate = sum(self._recent) / self.window
            level = self.level + (rate > self.high) - (rate < self.low)
            if level != self.level and level in DIFFICULTIES:
                self.level = level
                self._recent.clear()


def note_verdict(schedule: Schedule, difficulty: int | None, passed: bool) -> None:
    if isinstance(schedule, Adaptive):
        schedule._note(difficulty, passed)


def shuffled_rounds(tasks: Sequence[Task], seed: int) -> Draws:
    dice = random.Random(seed)
    while True:
        yield from ((task, None) for task in dice.sample(tasks, len(tasks)))


class Generated:
    """Draws generated tasks. A Python generator would be ended for good by a schedule's error."""

    def __init__(
        self, suite: Suite, seed: int, split: str | None, schedule: Schedule, mode: Mode
    ) -> None:
        if schedule is not None and not callable(schedule):
            checked_difficulty(schedule)
        generated_tasks(suite, seed, None, split)  # Checks the suite and the split.
        self._suite, self._seed, self._split, self._schedule = suite, seed, split, schedule
        self._mode = mode
        self._streams: dict[int, Iterator[Task]] = {}
        self._drawn, self._laps = 0, count(1)

    def __iter__(self) -> Draws:
        return self

    def __next__(self) -> tuple[Task, int]:
        level = self._level()
        for _ in range(_MAX_UNPLAYABLE):
            task = self._next_at(level)
            if not (lacking := unplayable(task, self._mode)):
                self._drawn += 1
                return task, level
        raise InputError(
            f"{self._mode} mode needs {lacking}, which none of the last {_MAX_UNPLAYABLE} "
            "generated tasks has. Give your cases one, or choose another mode."
        )

    def _next_at(self, level: int) -> Task:
        if level not in self._streams:
            self._streams[level] = generated_tasks(self._suite, self._seed, level, self._split)
        try:
            return next(self._streams[level])
        except (InputError, StopIteration):  # A small domain has run out, so tasks may recur.
            seed = f"{self._seed}.{next(self._laps)}"
            self._streams[level] = generated_tasks(self._suite, seed, level, self._split)
            return next(self._streams[level])

    def _level(self) -> int:
        if self._schedule is None:
            return DIFFICULTIES[self._drawn % len(DIFFICULTIES)]
        return checked_difficulty(
            self._schedule(self._drawn) if callable(self._schedule) else self._schedule
        )
