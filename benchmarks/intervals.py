"""How often the 95% intervals hold the truth, by simulation.

Each task has a pass rate of its own, drawn from a Beta distribution with a given mean and spread.
A second agent is the same one, one that is 15% worse on every task, or one that has other rates on
three tasks in ten. Unpaired, it plays other tasks. For the memorisation gap, tasks get harder with
their writes, and the generated ones have more of them.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from duetbench._results.comparing.memorisation import memorisation_gap
from duetbench._results.comparing.paired import paired, sign_of
from duetbench._results.scores.passk import interval, pass_hat_k
from duetbench._results.scores.tally import TaskResult

SPREADS = {"all or nothing": 0.5, "wide": 2.0, "narrow": 8.0, "none": 1e6}
"""The Beta distribution's a + b."""
EASE = 1.0, 0.95, 0.8, 0.65, 0.5
"""By a task's writes, what its pass rate is multiplied by."""
PUBLIC_MIX, GENERATED_MIX = (0.3, 0.35, 0.2, 0.1, 0.05), (0.1, 0.15, 0.25, 0.25, 0.25)
Experiment = Callable[["World", Generator], Iterator[tuple[str, bool]]]


@dataclass(frozen=True)
class World:
    tasks: int
    trials: int
    mean: float
    spread: str

    def rates(self, dice: Generator, lower: float = 0.0) -> NDArray[np.float64]:
        mean, size = self.mean - lower, SPREADS[self.spread]
        return dice.beta(mean * size, (1 - mean) * size, self.tasks)

    def play(self, dice: Generator, rates: NDArray[np.float64]) -> list[TaskResult]:
        return [self._results[passed] for passed in dice.binomial(self.trials, rates).tolist()]

    @cached_property
    def _results(self) -> list[TaskResult]:
        return [TaskResult(n, self.trials, self.trials, None) for n in range(self.trials + 1)]

    def true_pass_hat(self, k: int) -> float:
        size = SPREADS[self.spread]
        return prod((self.mean * size + i) / (size + i) for i in range(k))


def one_experiment(world: World, dice: Generator) -> Iterator[tuple[str, bool]]:
    rates = world.rates(dice)
    first = world.play(dice, rates)
    for name, k in ("pass^1", 1), ("pass^k", world.trials):
        if (truth := world.true_pass_hat(k)) >= 0.05 and (name == "pass^1" or k > 1):
            low, high = interval([pass_hat_k(task.passed, world.trials, k) for task in first])
            yield f"{name} covered", low <= truth <= high
    elsewhere = np.where(dice.random(world.tasks) < 0.3, world.rates(dice, 0.2), rates)
    for name, others, truth in (
        ("difference covered, worse everywhere", 0.85 * rates, 0.15 * world.mean),
        ("difference covered, other tasks", elsewhere, 0.06),
    ):
        low, high = paired(list(zip(first, world.play(dice, others), strict=True))).interval
        yield name, low <= truth <= high
    itself = paired(list(zip(first, world.play(dice, rates), strict=True)))
    yield "false alarms", bool(sign_of(itself.interval))


def on_other_tasks(world: World, dice: Generator) -> Iterator[tuple[str, bool]]:
    """The generated tasks are twice as many, and at equal writes 15% fewer of them pass."""

    def played(mix: Sequence[float], count: int, factor: float) -> list[TaskResult]:
        rates = np.concatenate([world.rates(dice) for _ in range(count)])
        writes = dice.choice(len(mix), len(rates), p=mix)
        results = world.play(dice, factor * rates * np.take(EASE, writes))
        return [
            TaskResult(task.passed, task.graded, task.planned, None, {"writes": n})
            for task, n in zip(results, writes.tolist(), strict=True)
        ]

    gap = memorisation_gap(played(PUBLIC_MIX, 1, 1), played(GENERATED_MIX, 2, 0.85), k=1)
    public, generated = (world.mean * np.dot(mix, EASE) for mix in (PUBLIC_MIX, GENERATED_MIX))
    assert gap.matched
    for name, found, truth in (
        ("unpaired difference covered", gap.raw, public - 0.85 * generated),
        ("matched difference covered", gap.matched, 0.15 * public),
    ):
        yield name, bool(found.interval[0] <= truth <= found.interval[1])


def simulate(
    world: World, repeats: int, experiment: Experiment = one_experiment
) -> dict[str, float]:
    dice, hits = np.random.default_rng(list(repr(world).encode())), defaultdict[str, int](int)
    for _ in range(repeats):
        for name, hit in experiment(world, dice):
            hits[name] += hit
    return {name: count / repeats for name, count in hits.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=4000)
    parser.add_argument("--unpaired", action="store_true", help="differences between task sets")
    given = parser.parse_args()
    repeats, experiment = given.repeats, on_other_tasks if given.unpaired else one_experiment
    shares = defaultdict[tuple[str, int], list[tuple[float, World]]](list)
    for settings in product((50, 114), (1, 4, 8), (0.3, 0.55, 0.85), SPREADS):
        world = World(*settings)
        for name, share in simulate(world, repeats, experiment).items():
            shares[name, world.tasks].append((share, world))
    for (name, tasks), found in sorted(shares.items()):
        found.sort(key=lambda pair: pair[0])
        print(f"{name}, {tasks} tasks, {len(found)} cases: {found[0][0]:.1%} to {found[-1][0]:.1%}")
        least, most = (0, 0.06) if name == "false alarms" else (0.93, 0.98)
        for share, world in found:
            if not least <= share <= most:
                print(f"  outside: {share:.1%} at {world}")


if __name__ == "__main__":
    main()
