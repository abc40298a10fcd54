"""What `duet generate` and `duet check` print."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from rich.progress import Progress

from duetbench._commands import tasks as api
from duetbench._commands.cli.commands import offering_data
from duetbench._commands.cli.console import err, out, print_json, say
from duetbench._commands.cli.problems import render_checked
from duetbench._core.episode.task import Task
from duetbench._results.writers.text import counted
from duetbench._tasks.task_files import write_tasks

CHECK_FAILED = 1


def generate(domain: str, count: int, target: Path, **settings: Any) -> int:
    tasks = offering_data(lambda: api.generate(domain, count=count, **settings))
    with _progress() as bar:
        write_tasks(target, bar.track(tasks, count, description="Generating"))
    say(f"Wrote {counted(count, 'task')} to {target}")
    return 0


def check(
    domain: str,
    suite: str,
    split: str | None,
    data: Path | None,
    policy_variant: int | None,
    as_json: bool,
) -> int:
    chosen, tasks = offering_data(lambda: api.to_check(domain, suite, split, data, policy_variant))
    with _progress() as bar:
        checked = api.checked(chosen, _tracked(bar, tasks))
    if as_json:
        print_json(checked.to_json())
    else:
        out.print(*render_checked(checked), sep="\n", soft_wrap=True)
    return CHECK_FAILED if checked.errors else 0


def _progress() -> Progress:
    return Progress(console=err, transient=True, disable=not err.is_terminal)


def _tracked(bar: Progress, tasks: Iterable[Task]) -> Iterator[Task]:
    """A file's length is not known until it has been read."""
    line = bar.add_task("Checking", total=None)
    for number, task in enumerate(tasks, 1):
        bar.update(line, description=f"Checking task {number:,}")
        yield task
