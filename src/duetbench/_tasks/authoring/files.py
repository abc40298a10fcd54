"""Finding a user's files, and turning them into text."""

import json
import re
import unicodedata
from collections.abc import Collection
from glob import glob
from pathlib import Path

from duetbench._core.errors import InputError
from duetbench._tasks.authoring import limits

# Western text has its accents one or two at a time, and never as the pairs that UTF-8 makes.
_NOT_WESTERN = re.compile(rb"[\xc0-\xff]{4}|[\x80-\xff]{5}|[\xc2\xc3][\x80-\xbf]|(?:\x83.){2}")
_SPACES = str.maketrans({"\xa0": " ", "\u202f": " ", "\ufeff": None, "\u200b": None, "\0": None})


def shown(path: Path) -> str:
    """A path as it appears in messages: from the working folder, if it lies inside."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def find(home: Path, pattern: str | Path, suffixes: Collection[str]) -> list[Path]:
    """A file, the files of these kinds in a folder, or the matches of a glob."""
    place = home / pattern
    if place.is_file():
        return [place]
    if place.is_dir():
        found = [path for path in place.iterdir() if path.suffix.lower() in suffixes]
    else:
        any_case = re.sub(r"(?<=\.)[A-Za-z]+$", _in_any_case, str(pattern))
        found = [home / name for name in glob(any_case, root_dir=home, recursive=True)]  # noqa: PTH207
    # Excel keeps a lock file beside an open workbook, and macOS a shadow of every file.
    return sorted(
        path for path in found if path.is_file() and not path.name.startswith((".", "~$"))
    )


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {shown(path)}: {error.strerror or error}.") from None
    if len(data) > limits.FILE_BYTES:
        raise InputError(
            f"{shown(path)} is larger than the limit of {limits.FILE_BYTES // limits.MEGABYTE} MB. "
            "Keep only what the tasks need."
        )
    return data


def read_text(path: Path, encoding: str | None = None) -> str:
    """`encoding` is for a file that is not Unicode, and is Windows-1252 unless given."""
    data = read_bytes(path)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF")):
        raise InputError(f"{shown(path)} is not a text file. Save it again as plain text.")
    try:
        text = _decoded(data, encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{shown(path)}, line {line}: this is not UTF-8 or {encoding or 'Windows-1252'}. Save "
            'the file as UTF-8, or give Domain its encoding, as in encoding="cp1251".'
        ) from None
    return tidy(text)


def tidy(text: str) -> str:
    """Without the differences that nobody can see."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text.translate(_SPACES))


def _decoded(data: bytes, encoding: str | None) -> str:
    unicode = json.detect_encoding(data)
    try:
        return data.decode(unicode)
    except UnicodeDecodeError:
        if unicode != "utf-8" or (encoding is None and _NOT_WESTERN.search(data)):
            raise
    return data.decode(encoding or "cp1252")


def _in_any_case(letters: re.Match[str]) -> str:
    return "".join(f"[{letter.lower()}{letter.upper()}]" for letter in letters[0])
