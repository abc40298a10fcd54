"""Keeps keys and passwords out of all that is saved or shown. There are three kinds of text:

    Settings         `public_settings` removes secrets by their names and places, and remembers them
    Messages         `without_secrets`, for errors and warnings, removes whatever may be one
    Conversations    `KNOWN.without_keys` removes only known secrets that no ordinary text holds

`known.py` finds a known secret in any encoding, and `looks.py` tells an unknown one by its looks.
"""

from duetbench._system.secrets.known import KNOWN, REMOVED, Secrets
from duetbench._system.secrets.messages import quoted, remember_environment, without_secrets
from duetbench._system.secrets.settings import public_settings, public_url

__all__ = [
    "KNOWN",
    "REMOVED",
    "Secrets",
    "public_settings",
    "public_url",
    "quoted",
    "remember_environment",
    "without_secrets",
]
