"""Figures beside the scores: rates over episodes, named measures, and how long episodes took."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil, log

from duetbench._results.scores.passk import interval

_BUCKET = 1.02
"""Each bucket of durations ends this many times later than the one before."""


@dataclass(frozen=True)
class Rate:
    """A number of episodes, and their share."""

    count: int
    rate: float
    interval: tuple[float, float]
    """95%, over tasks."""


def rate_of(tasks: Iterable[tuple[int, int]]) -> Rate:
    """From each task's count, and the number of episodes that it is out of."""
    counts, sizes = zip(*((count, size) for count, size in tasks if size), strict=True)
    shares = [count / size for count, size in zip(counts, sizes, strict=True)]
    return Rate(sum(counts), sum(counts) / sum(sizes), interval(shares, sizes))


@dataclass(frozen=True)
class CustomerAudit:
    """How often the simulated customer went wrong, in passes too."""

    audited: int
    errors: Rate
    """Episodes with any error, the critical ones included."""
    critical: Rate


@dataclass(frozen=True)
class MeasureTotal:
    """One figure of retrieval or voice over all episodes: `ratio` is `total` over `count`."""

    total: float
    count: float
    ratio: float | None
    """None where there was nothing to count."""


def measure_total(total: float, count: float) -> MeasureTotal:
    # Rounded, so that the order in which episodes finished does not show.
    total, count = round(total, 6), round(count, 6)
    return MeasureTotal(total, count, total / count if count else None)


@dataclass(frozen=True)
class Latency:
    """Seconds for one episode. The median and the 95th percentile are within 2%."""

    mean: float
    median: float
    p95: float
    longest: float


class Durations:
    """A histogram, whose size depends on the range of the durations and not on their number."""

    def __init__(self) -> None:
        self._buckets: Counter[int] = Counter()
        self._total = self._longest = 0.0

    def add(self, seconds: float) -> None:
        if 0 < seconds < float("inf"):
            self._buckets[ceil(log(seconds, _BUCKET))] += 1
            self._total += seconds
            self._longest = max(self._longest, seconds)

    def latency(self) -> Latency | None:
        if not (count := self._buckets.total()):
            return None
        return Latency(self._total / count, self._at(0.5), self._at(0.95), self._longest)

    def _at(self, share: float) -> float:
        left = share * self._buckets.total()
        for bucket in sorted(self._buckets):
            if (left := left - self._buckets[bucket]) <= 0:
                break
        return min(self._longest, _BUCKET**bucket)
