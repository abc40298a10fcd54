"""Standard output for results, standard error for everything else."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console

from duetbench._results.writers.text import plain

out = Console(highlight=False)
err = Console(highlight=False, stderr=True)


def print_json(value: object) -> None:
    print(json.dumps(value))


def say(text: str, style: str = "") -> None:
    err.print(plain(text, style), soft_wrap=True)


def complain(text: str) -> None:
    say(f"Error: {text}", "red")


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(f"Warning: {record.getMessage()}", "yellow")


@contextmanager
def warnings_shown() -> Iterator[None]:
    logger, handler = logging.getLogger("duetbench"), _Warnings()
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
