"""Finding a user's files, and turning them into text."""

import codecs
import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from glob import glob
from pathlib import Path

import webencodings

from duetbench._core.errors import InputError
from duetbench._tasks.authoring import limits

_ANY_ENCODING = (".csv", ".tsv", ".txt")
"""What Excel and Notepad save in a local encoding. Markdown, YAML and JSON must be Unicode."""
_UNMARKED_UTF_16 = re.compile(r"\A.?\0|\0\s|\s\0")
"""UTF-16 puts a zero byte beside every space and line break. `tidy` drops other, stray ones."""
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
    # Excel keeps a lock file beside an open workbook, and macOS a `._` file beside any file.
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
    """A byte-order mark decides the encoding. Without one it is `encoding`, or else UTF-8."""
    data = read_bytes(path)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF")):
        raise InputError(f"{shown(path)} is not a text file. Save it again as plain text.")
    advice = "Save the file as UTF-8"
    if path.suffix.lower() not in _ANY_ENCODING:
        encoding = None
    elif encoding:
        advice = "Save all of the domain's files as UTF-8, and remove its `encoding`"
    else:
        advice += ', or give Domain its encoding: encoding="cp1252" for Western European Windows'
    name = encoding or "UTF-8"
    try:  # By Python's names, since those of the web leave out some, such as cp850.
        text, _ = webencodings.decode(
            data, webencodings.Encoding(name, codecs.lookup(name)), "strict"
        )
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{shown(path)}, line {line}: this is not {name}. {advice}.") from None
    # Two mistakes decode without an error, and would give wrong letters.
    if "\0" in text and _UNMARKED_UTF_16.search(text.rstrip("\0")):
        raise InputError(
            f"{shown(path)} has zero bytes, as UTF-16 without a byte-order mark does. "
            "Save the file as UTF-8."
        )
    with suppress(UnicodeDecodeError):
        if encoding and data.decode("utf-8-sig") != text:
            raise InputError(f"{shown(path)} looks like UTF-8, and not like {name}. {advice}.")
    return tidy(text)


def tidy(text: str) -> str:
    """The text with one form of line break, space and accent, and no invisible characters."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text.translate(_SPACES))


def _in_any_case(letters: re.Match[str]) -> str:
    return "".join(f"[{letter.lower()}{letter.upper()}]" for letter in letters[0])
