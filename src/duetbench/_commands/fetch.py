"""`duet data fetch`: download the official data."""

import sys
from collections.abc import Callable
from typing import TypeVar

from duetbench._commands.output.console import err, say
from duetbench._tasks.official.checkout import MissingData

T = TypeVar("T")


def command(domain: str | None = None) -> int:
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


def offering_data(prepare: Callable[[], T]) -> T:
    """On a terminal, offer to download the official data when that is what is missing."""
    try:
        return prepare()
    except MissingData as missing:
        from rich.prompt import Confirm

        question = "This needs the official data (tau2-bench v1.0.1, MIT). Download it from GitHub?"
        if not (sys.stdin.isatty() and err.is_terminal and Confirm.ask(question, console=err)):
            raise
        command(missing.domain)
    return prepare()
