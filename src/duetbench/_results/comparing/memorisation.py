"""The memorisation gap: public tasks against generated ones, weighted to be equally hard."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import fmean, pvariance
from typing import Literal

from duetbench._results.comparing.paired import Estimate, score_of, unpaired
from duetbench._results.scores.passk import effective_count
from duetbench._results.scores.tally import TaskResult

_FEATURES = ("writes", "customer_steps")
_BANDS = (1, 2, 3, 4, 6, 8)
"""Tasks are matched by bands of each feature: 0, 1, 2, 3, 4 to 5, 6 to 7, and 8 or more."""

Quality = Literal["good", "partial", "poor"]


@dataclass(frozen=True)
class Balance:
    """A feature's mean over the tasks, as they are and as matched."""

    public: float
    generated: float
    public_matched: float
    generated_matched: float
    standardised: float
    """What is left between the matched means, in standard deviations."""


@dataclass(frozen=True)
class Memorisation:
    """How much better an agent does on public tasks than on generated ones."""

    raw: Estimate
    """The score on public tasks less that on generated ones."""
    matched: Estimate | None = None
    """None where no public task has a generated one like it."""
    quality: Quality = "poor"
    covered: float = 0.0
    """The share of public tasks that have generated ones like them."""
    effective_generated: float = 0.0
    """How many equally weighted generated tasks the matched ones are worth."""
    balance: dict[str, Balance] | None = None
    """For `writes` and `customer_steps`."""


def memorisation_gap(
    public: Sequence[TaskResult], generated: Sequence[TaskResult], k: int
) -> Memorisation:
    raw = unpaired(score_of(public, k), score_of(generated, k))
    features = [
        name
        for name in _FEATURES
        if all(isinstance(task.tags.get(name), int) for task in (*public, *generated))
    ]

    def cell(task: TaskResult) -> tuple[int, ...]:
        return tuple(bisect_right(_BANDS, int(task.tags[name])) for name in features)

    wanted, offered = Counter(map(cell, public)), Counter(map(cell, generated))
    kept = [task for task in public if cell(task) in offered]
    if not features or not kept:
        return Memorisation(raw)
    alike = [task for task in generated if cell(task) in wanted]
    weights = [wanted[cell(task)] / offered[cell(task)] for task in alike]

    def balance(name: str) -> Balance:
        a, b, c, d = ([int(t.tags[name]) for t in ts] for ts in (public, generated, kept, alike))
        deviation = sqrt((pvariance(a) + pvariance(b)) / 2) or 1.0
        left = (fmean(c) - fmean(d, weights)) / deviation
        return Balance(fmean(a), fmean(b), fmean(c), fmean(d, weights), left)

    balances = {name: balance(name) for name in features}
    covered = len(kept) / len(public)
    return Memorisation(
        raw,
        unpaired(score_of(kept, k), score_of(alike, k, weights)),
        _quality(covered, max(abs(one.standardised) for one in balances.values())),
        covered,
        effective_count(weights),
        balances,
    )


def _quality(covered: float, imbalance: float) -> Quality:
    if covered >= 0.9 and imbalance <= 0.1:
        return "good"
    return "partial" if covered >= 0.5 and imbalance <= 0.25 else "poor"
