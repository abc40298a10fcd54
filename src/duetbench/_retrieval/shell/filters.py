"""`sort`, `uniq`, `cut` and `tr`."""

import re
import string
from collections.abc import Callable, Sequence
from decimal import Decimal
from itertools import groupby
from typing import Any

from duetbench._retrieval.shell.process import (
    Misuse,
    Options,
    Process,
    Unsupported,
    from_bytes,
    to_bytes,
    whole_number,
)
from duetbench._retrieval.shell.scripting import unescaped

_SORT_WORDS = {
    "reverse": "r",
    "numeric-sort": "n",
    "unique": "u",
    "ignore-case": "f",
    "stable": "s",
    "key": "k:",
    "field-separator": "t:",
}
_KEY = re.compile(r"([1-9][0-9]{0,5})([nrfb]*)(?:,([1-9][0-9]{0,5})([nrfb]*))?")
_NUMBER = re.compile(r"[ \t]*(-?(?:[0-9]+\.?[0-9]*|\.[0-9]+))")
_FIELD = re.compile(r"[ \t]*[^ \t]+|[ \t]+")
_UPPER = str.maketrans(string.ascii_lowercase, string.ascii_uppercase)
_MOST_LINES = 500_000
_CLASSES = {
    "lower": string.ascii_lowercase,
    "upper": string.ascii_uppercase,
    "alpha": string.ascii_uppercase + string.ascii_lowercase,
    "alnum": string.digits + string.ascii_uppercase + string.ascii_lowercase,
    "digit": string.digits,
    "punct": string.punctuation,
    "space": "\t\n\v\f\r ",
    "blank": "\t ",
}


def sort(process: Process) -> int:
    options = Options(process.arguments, "rnufbsk:t:", _SORT_WORDS)
    shared = "".join(letter for letter in "nrfb" if letter in options)
    separator = options.get("t")
    if "t" in options and len(separator) != 1:
        raise Misuse("the separator must be one character")
    keys = [_sort_key(spec, shared, separator) for spec in options.all("k") or ["1"]]
    lines = process.lines(options.operands)
    if process.failed:
        return 2
    if len(lines) > _MOST_LINES:
        raise Unsupported(f"at most {_MOST_LINES:,} lines can be sorted here")
    if "u" not in options and "s" not in options:
        lines.sort(reverse="r" in options)
    for key, reverse in reversed(keys):
        process.budget.seconds_left()
        lines.sort(key=key, reverse=reverse)
    if "u" in options:
        groups = groupby(lines, lambda line: [key(line) for key, _ in keys])
        lines = [next(group) for _, group in groups]
    process.write_lines(lines)
    return 0


def _sort_key(spec: str, shared: str, separator: str) -> tuple[Callable[[str], Any], bool]:
    if not (parts := _KEY.fullmatch(spec)):
        raise Unsupported("a key is written like 2, 2,3 or 2,2nr here")
    letters = parts[2] + (parts[4] or "") or shared
    fields = slice(int(parts[1]) - 1, int(parts[3]) if parts[3] else None)

    def key(line: str) -> Any:
        columns = line.split(separator) if separator else _FIELD.findall(line)
        text = separator.join(columns[fields])
        if "n" in letters:
            return Decimal(number[1] if (number := _NUMBER.match(text)) else 0)
        text = text.lstrip(" \t") if "b" in letters else text
        return text.translate(_UPPER) if "f" in letters else text

    return key, "r" in letters


def uniq(process: Process) -> None:
    words = {"count": "c", "repeated": "d", "unique": "u", "ignore-case": "i"}
    options = Options(process.arguments, "cdui", words)
    if len(options.operands) > 1:
        raise Unsupported("a second file would be written to, and the knowledge base is read-only")
    alike = (lambda line: line.translate(_UPPER)) if "i" in options else None
    for _, group in groupby(process.lines(options.operands), alike):
        first, *repeats = group
        if ("u" if repeats else "d") not in options:
            process.write(f"{len(repeats) + 1:7} {first}\n" if "c" in options else f"{first}\n")


def cut(process: Process) -> None:
    words = {"delimiter": "d:", "fields": "f:", "characters": "c:", "only-delimited": "s"}
    options = Options(process.arguments, "d:f:c:b:s", words)
    if not (unit := options.last_of("f", "c", "b")):
        raise Misuse("give the fields with -f or the characters with -c")
    if len(delimiter := options.get("d", "\t")) != 1:
        raise Misuse("the delimiter must be one character")
    spans = _spans(options.get(unit))
    for line in process.lines(options.operands):
        process.budget.seconds_left()
        if unit != "f":  # GNU's -c counts bytes too.
            data = to_bytes(line)
            process.write(from_bytes(b"".join(data[span] for span in spans)) + "\n")
        elif delimiter in line:
            fields = line.split(delimiter)
            process.write(delimiter.join(f for span in spans for f in fields[span]) + "\n")
        elif "s" not in options:
            process.write(f"{line}\n")


def _spans(listed: str) -> Sequence[slice]:
    """In order, and without overlap."""
    ranges = []
    for item in listed.split(","):
        first, dash, last = item.partition("-")
        start = whole_number(first) if first or not last else 1
        end = whole_number(last) if last else 10**18 if dash else start
        if not 0 < start <= end:
            raise Misuse(f"{item!r} is not a range of positions, which are numbered from 1")
        ranges.append((start - 1, end))
    spans, reached = [], 0
    for start, end in sorted(ranges):
        spans.append(slice(max(start, reached), end))
        reached = max(reached, end)
    return spans


def tr(process: Process) -> None:
    words = {"delete": "d", "squeeze-repeats": "s", "complement": "c"}
    options = Options(process.arguments, "dsc", words, mixed=False)
    sets = [_characters(operand) for operand in options.operands]
    deletes, squeezes = "d" in options, "s" in options
    if len(sets) not in ((1 + squeezes,) if deletes else (1, 2) if squeezes else (2,)):
        raise Misuse("give two sets, or one with -d or -s")
    if "c" in options:
        sets[0] = bytes(byte for byte in range(256) if byte not in sets[0])
    data = to_bytes(process.streams.input.read())
    if deletes:
        data = data.translate(None, sets[0])
    elif len(sets) == 2:
        if not sets[1]:
            raise Misuse("the second set is empty")
        targets = sets[1].ljust(len(sets[0]), sets[1][-1:])[: len(sets[0])]
        data = data.translate(bytes.maketrans(sets[0], targets))
    if squeezes and sets[-1]:
        data = re.sub(b"([" + re.escape(sets[-1]) + rb"])\1++", rb"\1", data)
    process.write(from_bytes(data))


def _characters(spec: str) -> bytes:
    members = b""
    for name, first, last, single in re.findall(
        rb"(?s)\[:([a-z]+):\]|(.)-(.)|(.)", to_bytes(unescaped(spec))
    ):
        if name and name.decode() not in _CLASSES:
            raise Unsupported(f"the class [:{name.decode()}:] is not available here")
        if first > last:
            raise Misuse("a range runs backwards")
        span = bytes(range(first[0], last[0] + 1)) if first else single
        members += _CLASSES[name.decode()].encode() if name else span
    return members
