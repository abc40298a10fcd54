"""Environment variables, which all come from here so that `.env` holds for each of them."""

import os
from pathlib import Path

from duetbench._core.errors import InputError


def environment() -> dict[str, str]:
    """The process's variables, over those of a `.env` file in the working directory."""
    file = Path(".env")
    if not file.is_file():
        return dict(os.environ)
    from dotenv import dotenv_values

    try:
        values = dotenv_values(file, encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as problem:
        reason = problem.strerror if isinstance(problem, OSError) else "it is not UTF-8 text"
        raise InputError(f"Cannot read {file.resolve()}: {reason}. Fix or remove it.") from None
    return {name: value for name, value in values.items() if value is not None} | dict(os.environ)


def cache_folder(*, dotenv: bool = True) -> Path:
    from platformdirs import user_cache_path

    named = (environment() if dotenv else os.environ).get("DUETBENCH_CACHE")
    return Path(named or user_cache_path("duetbench", False)).expanduser()
