"""Seeded randomness for generated data and tasks."""

import random
from collections.abc import Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")


class Dice:
    """Choices that depend on the seed alone, in every process and Python version."""

    def __init__(self, seed: str) -> None:
        # This is the one method whose sequence Python promises to keep.
        self._random = random.Random(seed).random

    def chance(self, probability: float) -> bool:
        """True with this probability."""
        return self._random() < probability

    def between(self, low: int, high: int) -> int:
        """A whole number. Both ends are included."""
        return low + int(self._random() * (high - low + 1))

    def pick(self, choices: Sequence[T]) -> T:
        """One of the choices, each as likely as any other."""
        return choices[int(self._random() * len(choices))]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        """The items in a new order. Sort a set first, as its own order varies between runs."""
        return sorted(items, key=lambda _: self._random())
