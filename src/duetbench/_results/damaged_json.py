"""Reading JSON that may be compressed, cut off or damaged, keeping every part that is whole.

Pydantic's partial parser cannot do this. It does not say whether the last item is whole, and it
gives up on the entire file at damage other than a clean cut, such as the zeros that a crash leaves.
"""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

import webencodings

from duetbench._core.errors import InputError

UNPACKED_BYTES = 500_000_000
_DECODER = json.JSONDecoder(strict=False)
_SPACE = re.compile(r"\s*")


def read_text(path: Path, problems: list[str]) -> str:
    """As much of a file as can be read. It is UTF-8 unless a byte-order mark says UTF-16."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if data.startswith(b"\x1f\x8b"):
        data = _unpacked(data, path, problems)
    # An incremental decoder holds back a character that is cut in two, so that a file that only
    # breaks off is not called invalid. Replacement marks that the file itself holds do not count.
    decoder = webencodings.IncrementalDecoder("utf-8", "replace")
    text: str = decoder.decode(data)
    replaced = text.count("\ufffd")
    if replaced and replaced > data.count(webencodings.encode("\ufffd", decoder.encoding)):
        problems.append(f"{path.name} is not valid UTF-8, so some characters were replaced.")
    return text


def _unpacked(data: bytes, path: Path, problems: list[str]) -> bytes:
    """It is measured first, so that a file that is refused takes no memory."""
    if any(size > UNPACKED_BYTES for size in accumulate(map(len, _inflated(data, path, [])))):
        raise InputError(
            f"{path} unpacks to more than the limit of {UNPACKED_BYTES // 1_000_000} MB. "
            "If it is meant to be that large, unpack it yourself: a plain file has no limit."
        )
    whole = io.BytesIO()
    whole.writelines(_inflated(data, path, problems))
    return whole.getvalue()


def _inflated(data: bytes, path: Path, problems: list[str]) -> Iterator[bytes]:
    with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
        try:
            while chunk := file.read1(1 << 16):
                yield chunk
        except (EOFError, OSError, zlib.error):
            problems.append(f"The gzip stream of {path.name} is cut off or damaged.")


def parse(text: str) -> tuple[Any, bool]:
    """The first JSON value in a text, and whether it is whole and all that the text holds.

    Of a list that breaks off, the whole items are kept. Of an object, the whole members are, and
    the whole items of a list that it breaks off in.
    """
    scanner = _Scanner(text)
    value: Any = None
    try:
        if scanner.take("["):
            scanner.items(value := [])
        elif scanner.take("{"):
            scanner.members(value := {})
    except (ValueError, RecursionError):
        return value, False
    return value, value is not None and scanner.finished


class _Scanner:
    """Walks the outer levels itself, and adds each item only once `json` has read all of it."""

    def __init__(self, text: str) -> None:
        self._text, self._at = text, 0

    @property
    def finished(self) -> bool:
        return self._skip_space() == len(self._text)

    def take(self, mark: str) -> bool:
        found = self._text.startswith(mark, self._skip_space())
        self._at += found
        return found

    def items(self, into: list[Any]) -> None:
        while not self.take("]"):
            into.append(self._value())
            self.take(",")

    def members(self, into: dict[str, Any]) -> None:
        while not self.take("}"):
            key = self._value()
            if not isinstance(key, str) or not self.take(":"):
                raise ValueError("not a member of an object")
            if self.take("["):
                into[key] = []
                self.items(into[key])
            else:
                into[key] = self._value()
            self.take(",")

    def _value(self) -> Any:
        value, self._at = _DECODER.raw_decode(self._text, self._skip_space())
        return value

    def _skip_space(self) -> int:
        space = _SPACE.match(self._text, self._at)
        self._at = space.end() if space else self._at
        return self._at
