"""Errors and warnings. No verdict rests on their words, so what only may be a secret goes too."""

import os
import re
from contextlib import suppress

from duetbench._core.errors import InputError
from duetbench._core.text import encodable
from duetbench._system.environment import environment
from duetbench._system.secrets.known import KNOWN, REMOVED
from duetbench._system.secrets.looks import is_secret_name, places_of_secrets, secrets_in

_MAYBE_SECRET = re.compile(r"(?:^|_)(?:KEY|TOKEN)S?(?:_|\d*$)", re.IGNORECASE)
_ANY_KEY = re.compile(r"(?<!API)(?<!ACCESS)_KEY$", re.IGNORECASE)
"""Such as SORT_KEY, whose value is a secret only if it looks like one."""
_QUOTED_CHARACTERS = 300


def without_secrets(text: str) -> str:
    """For words that come from outside: a server's error, or an exception in a user's code."""
    remember_environment()
    text, kept, place = KNOWN.without_any(encodable(text)), [], 0
    for start, end in sorted(places_of_secrets(text)):
        if start >= place:
            kept += [text[place:start], REMOVED]
        place = max(place, end)
    return "".join([*kept, text[place:]])


def quoted(text: str) -> str:
    """A server's words, as one short line that is fit for a message."""
    return " ".join(without_secrets(text).split())[:_QUOTED_CHARACTERS]


def remember_environment() -> None:
    """A user's code can set variables at any time, so this is done again for each message."""
    variables = dict(os.environ)
    with suppress(InputError):  # Whatever needs `.env` says that it cannot be read.
        variables = environment()
    for name, value in variables.items():
        KNOWN.remember(secrets_in(value))
        sure = is_secret_name(_ANY_KEY.sub("", name))
        if (sure or _MAYBE_SECRET.search(name)) and not _is_a_place(value):
            KNOWN.remember(value, sure=sure, label=f"<{name}>")


def _is_a_place(value: str) -> bool:
    """As in PWD and GOOGLE_APPLICATION_CREDENTIALS."""
    return os.path.exists(value)  # noqa: PTH110 (Path.exists raises for a long value)
