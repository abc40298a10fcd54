"""What each command prints, and the status it exits with."""

import asyncio
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from duetbench._commands import report as reporting
from duetbench._commands.cli.console import err, out, print_json, say, warnings_shown
from duetbench._commands.cli.progress import progress_bar
from duetbench._commands.grade import grading_of
from duetbench._commands.run import Run
from duetbench._results.scores.graded_episode import GradedEpisode, is_notable
from duetbench._results.scores.summary import Summary
from duetbench._results.scores.tally import headline_basis
from duetbench._results.writers.summary import render
from duetbench._results.writers.verdicts import render_audited, render_graded, render_moved
from duetbench._runs.settings import GradeOptions, RunOptions
from duetbench._tasks.official.checkout import MissingData

T = TypeVar("T")

FAILED, UNGRADED = 1, 3


@warnings_shown()
def run(options: RunOptions, as_json: bool) -> int:
    planned = offering_data(lambda: Run(options))
    resume = f"Run the same command with --out {planned.folder.path} to resume."
    try:
        with progress_bar(err, headline_basis(planned.suite.official)) as progress:
            summary = asyncio.run(planned.finish(progress))
    except KeyboardInterrupt:
        say(f"Interrupted, with everything so far saved. {resume}")
        raise
    status = show_summary(summary, as_json)
    say(resume if summary.ungraded else f"Saved in {summary.path}")
    return status


def report(path: Path, as_json: bool, **options: Any) -> int:
    return show_summary(reporting.report(path, **options), as_json)


@warnings_shown()
def grade(options: GradeOptions, as_json: bool) -> int:
    regrading = offering_data(lambda: grading_of(options))
    if isinstance(regrading, list):
        return _show_audit(regrading, as_json)
    moved: list[GradedEpisode] = []

    def show(graded: GradedEpisode) -> None:
        if graded.moved:
            moved.append(graded)
        if as_json:
            print_json(graded.to_json())
        elif is_notable(graded):
            out.print(render_graded(graded), soft_wrap=True)

    summary = asyncio.run(regrading.finish(show))
    console = err if as_json else out
    if not as_json:
        console.print(render(summary))
    console.print(render_moved(moved), soft_wrap=True)
    for note in summary.notes if as_json else ():
        say(note, "yellow")
    return UNGRADED if summary.ungraded else 0


def fetch(domain: str | None = None) -> int:
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    from duetbench._tasks.official.fetch import fetch

    columns = "tau2-bench v1.0.1", BarColumn(), DownloadColumn(), TimeRemainingColumn()
    with Progress(*columns, console=err) as bar:
        task = bar.add_task("", total=None)
        folder = fetch(
            lambda done, total: bar.update(task, completed=done, total=total), domain=domain
        )
    say(f"The official data is in {folder}")
    return 0


def show_summary(summary: Summary, as_json: bool) -> int:
    if as_json:
        print_json(summary.to_json())
    else:
        out.print(render(summary))
    return summary.exit_status


def _show_audit(audited: Sequence[GradedEpisode], as_json: bool) -> int:
    for one in audited:
        if as_json:
            print_json(one.to_json())
        elif one.conduct != 1:
            out.print(render_audited(one), soft_wrap=True)
    counts = Counter(one.conduct for one in audited)
    (err if as_json else out).print(
        f"{counts[1]} of {len(audited)} conversations kept every rule. {counts[0]} broke one, "
        f"and {counts[None]} could not be checked in full."
    )
    return FAILED if counts[0] else UNGRADED if counts[None] else 0


def offering_data(prepare: Callable[[], T]) -> T:
    """On a terminal, offer to download the official data when that is what is missing."""
    try:
        return prepare()
    except MissingData as missing:
        from rich.prompt import Confirm

        question = "This needs the official data (tau2-bench v1.0.1, MIT). Download it from GitHub?"
        if not (sys.stdin.isatty() and err.is_terminal and Confirm.ask(question, console=err)):
            raise
        fetch(missing.domain)
    return prepare()
