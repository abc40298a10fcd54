"""Unbiased pass^k and pass@k, with intervals over tasks."""

from collections.abc import Sequence
from math import comb, sqrt
from statistics import fmean

Z = 1.959964
"""The half-width of a 95% normal interval, in standard errors."""


def pass_hat_k(passes: int, trials: int, k: int) -> float:
    """The chance that k further trials of a task all pass."""
    if not 1 <= k <= trials:
        raise ValueError(f"pass^{k} is undefined for {trials} trials")
    return comb(passes, k) / comb(trials, k)


def pass_at_k(passes: int, trials: int, k: int) -> float:
    """The chance that at least one of k further trials passes."""
    return 1 - pass_hat_k(trials - passes, trials, k)


def interval(
    per_task: Sequence[float], weights: Sequence[float] | None = None
) -> tuple[float, float]:
    """A 95% interval for the mean of per-task scores between 0 and 1, over tasks like these.

    It is Wilson's interval at the number of independent yes-or-no draws that would vary as much as
    the tasks do. Half an imagined task at each extreme is added to that variation, so that a few
    tasks which happen to agree never give a narrow interval.
    """
    count = len(per_task)
    centre = (sum(per_task) + 0.5) / (count + 1)
    spread = (sum(value**2 for value in per_task) + 0.5) / (count + 1) - centre**2
    worth = effective_count(weights) if weights else count
    # Capped, so that however alike the tasks scored, it reaches about two tasks to either side.
    draws = worth * min(centre * (1 - centre) / spread, max(1.0, worth / 4))
    # The variance of yes-or-no scores follows from their mean, so Z fits them. That of other
    # scores is estimated, which calls for Student's t. This blends the two.
    width = Z + (student(count) - Z) * (1 - worth / draws)
    return wilson(fmean(per_task, weights), draws, width)


def wilson(mean: float, draws: float, width: float = Z) -> tuple[float, float]:
    pull = width**2 / draws
    reach = width * sqrt(max(0.0, mean * (1 - mean)) / draws + pull / (4 * draws))
    low, high = ((mean + pull / 2 + sign * reach) / (1 + pull) for sign in (-1, 1))
    return max(0.0, min(low, mean)), min(1.0, max(high, mean))


def student(freedom: int) -> float:
    """Student's t for 95%: exact for 1 and 2 degrees of freedom, then within 1% by its series."""
    series = Z + 2.37227 / freedom + 2.82250 / freedom**2 + 2.55585 / freedom**3
    return {1: 12.706, 2: 4.303}.get(freedom, series)


def effective_count(weights: Sequence[float]) -> float:
    """How many equally weighted tasks these weighted ones are worth (Kish)."""
    return sum(weights) ** 2 / sum(weight**2 for weight in weights)
