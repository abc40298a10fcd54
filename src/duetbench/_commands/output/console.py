"""Standard output for results, standard error for everything else."""

import json
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from rich.console import Console, RenderableType

from duetbench._results.writers.text import plain
from duetbench._runs.settings import Setting
from duetbench._system.secrets import without_secrets

AsJson = Annotated[bool, Setting("Print only JSON on standard output.", flag="--json")]

out = Console(highlight=False)
err = Console(highlight=False, stderr=True)


def print_json(value: object) -> None:
    print(json.dumps(value))


def show(result: Any, render: Callable[[Any], RenderableType], as_json: bool) -> int:
    """Print a result that has `to_json` and an `exit_status`, and give the latter."""
    if as_json:
        print_json(result.to_json())
    else:
        out.print(render(result))
    return int(result.exit_status)


def say(text: str, style: str = "") -> None:
    err.print(plain(text, style), soft_wrap=True)


def complain(text: str) -> None:
    say(f"Error: {without_secrets(text)}", "red")


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(f"Warning: {without_secrets(record.getMessage())}", "yellow")


@contextmanager
def warnings_shown() -> Iterator[None]:
    logger, handler = logging.getLogger("duetbench"), _Warnings()
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


@contextmanager
def resumable(folder: object) -> Iterator[str]:
    """Gives the advice on how to resume, and says it after Ctrl-C."""
    advice = f"Run the same command with --out {folder} to resume."
    try:
        yield advice
    except KeyboardInterrupt:
        say(f"Interrupted, with everything so far saved. {advice}")
        raise
