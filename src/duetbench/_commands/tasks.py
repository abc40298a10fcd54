"""`duet generate` and `duet check`: new tasks, and proof that tasks are sound."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from duetbench._core.episode.suite import Suite
from duetbench._core.episode.task import Task
from duetbench._core.errors import InputError
from duetbench._domains.catalog import Named, open_task_file, suite_of
from duetbench._tasks.checks.problems import Checked, Problem
from duetbench._tasks.checks.suites import check_tasks
from duetbench._tasks.generation.stream import generated_tasks
from duetbench._tasks.official.errata import known_problem
from duetbench._tasks.official.release import VERSION


def generate(
    domain: Named | Suite,
    *,
    count: int | None = None,
    seed: int = 0,
    difficulty: int | None = None,
    split: str | None = None,
    suite: str | Path = "builtin",
    data: str | Path | None = None,
    policy_variant: int | None = None,
) -> Iterator[Task]:
    """Verified tasks: `count` of them, or without end. None repeats another, or one of the suite.

    `domain` is a name, a folder or a Suite with a maker. Without a `difficulty`, tasks take each
    from 1 to 10 in turn. The splits `train` and `test` share no customer.
    """
    if count is not None and count < 1:
        raise InputError(f"--count must be at least 1, not {count}.")
    if suite not in ("builtin", "official"):
        raise InputError(f"Tasks are made on the builtin or the official suite, not on {suite}.")
    home = suite_of(domain, suite, data, policy_variant)
    return islice(generated_tasks(home, seed, difficulty, split), count)


def check(
    domain: Named | Suite,
    *,
    suite: str | Path = "builtin",
    split: str | None = None,
    data: str | Path | None = None,
    policy_variant: int | None = None,
) -> Checked:
    """Find broken tasks and tools, without a model. `domain` is a name, a folder or a Suite."""
    return checked(*to_check(domain, suite, split, data, policy_variant))


def checked(suite: Suite, tasks: Iterable[Task]) -> Checked:
    def erratum_for(problem: Problem) -> str | None:
        if not suite.official or suite.release != VERSION:  # Edited tasks may share their ids.
            return None
        return known_problem(suite.domain.name, str(problem.task_id), problem.kind, problem.detail)

    return check_tasks(suite, tasks, erratum_for)


def to_check(
    domain: Named | Suite,
    suite: str | Path,
    split: str | None,
    data: str | Path | None,
    policy_variant: int | None,
) -> tuple[Suite, Iterable[Task]]:
    if not isinstance(domain, Suite) and suite not in ("builtin", "official") and split is None:
        # Not as a suite, which would refuse an id that is used twice where we are to report it.
        return open_task_file(domain, suite, data, policy_variant)
    chosen = suite_of(domain, suite, data, policy_variant)
    return chosen, chosen.select(split)
