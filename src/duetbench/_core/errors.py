"""Errors and warnings that are shown to people as one short message."""

import logging
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError

warn = logging.getLogger("duetbench").warning


class InputError(Exception):
    """Bad usage, settings or data. The message names the cause and the fix."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest known name, or lists them when they are few."""
    names = list(known)
    if close := get_close_matches(name, names, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from: {first_few(names, 8)}." if names else "There are none."


def first_few(names: Sequence[str], count: int) -> str:
    """Such as "a, b and 3 more"."""
    more = f" and {len(names) - count:,} more" if len(names) > count else ""
    return ", ".join(names[:count]) + more


def explain(error: "ValidationError") -> str:
    """The first few problems, each with its place. Values are left out: one could be a secret."""
    problems = [
        ": ".join(
            filter(None, [".".join(map(str, e["loc"])), e["msg"].removeprefix("Value error, ")])
        )
        for e in error.errors()
    ]
    more = f" (and {len(problems) - 3} more)" if len(problems) > 3 else ""
    return "; ".join(problems[:3]).rstrip(".") + more + "."
