"""`cat`, `head`, `tail`, `wc` and `nl`."""

import re
from collections.abc import Callable

from duetbench._retrieval.shell.process import (
    Options,
    Process,
    Unsupported,
    from_bytes,
    to_bytes,
    whole_number,
)

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_PART_WORDS = {"lines": "n:", "bytes": "c:", "quiet": "q", "verbose": "v"}
_COUNTS: dict[str, Callable[[str], int]] = {
    "l": lambda text: text.count("\n"),
    "w": lambda text: len(text.split()),
    "m": len,
    "c": lambda text: len(to_bytes(text)),
}
_UNKNOWN_SIZE_WIDTH = 7


def cat(process: Process) -> None:
    options = Options(process.arguments, "n", {"number": "n"})
    number, mid_line = 0, False
    for _, text in process.inputs(options.operands):
        if "n" not in options:
            process.write(text)
            continue
        for line in _LINE.finditer(text):
            number += not mid_line
            process.write(line[0] if mid_line else f"{number:6}\t{line[0]}")
            mid_line = not line[0].endswith("\n")


def head(process: Process) -> None:
    def part(amount: str) -> slice:
        count = whole_number(amount.lstrip("+-"))
        return slice(-count or None) if amount.startswith("-") else slice(count)

    _print_parts(process, part)


def tail(process: Process) -> None:
    def part(amount: str) -> slice:
        count = whole_number(amount.lstrip("+-"))
        if amount.startswith("+"):
            return slice(max(count - 1, 0), None)
        return slice(-count, None) if count else slice(0)

    _print_parts(process, part)


def _print_parts(process: Process, part_for: Callable[[str], slice]) -> None:
    options = Options(process.arguments, "n:c:qv", _PART_WORDS, number="n")
    unit = options.last_of("n", "c") or "n"
    part = part_for(options.get(unit, "10"))
    headed = (options.last_of("q", "v") or ("v" if len(options.operands) > 1 else "q")) == "v"
    for place, (path, text) in enumerate(process.inputs(options.operands)):
        if headed:
            name = "standard input" if path == "-" else path
            process.write(f"\n==> {name} <==\n" if place else f"==> {name} <==\n")
        if unit == "c":
            process.write(from_bytes(to_bytes(text)[part]))
        else:
            process.write("".join(_LINE.findall(text)[part]))


def wc(process: Process) -> None:
    words = {"lines": "l", "words": "w", "chars": "m", "bytes": "c"}
    options = Options(process.arguments, "lwmc", words)
    wanted = [letter for letter in _COUNTS if letter in options] or ["l", "w", "c"]
    rows, size = [], 0
    for path, text in process.inputs(options.operands):
        rows.append(([_COUNTS[letter](text) for letter in wanted], path))
        size += _COUNTS["c"](text)
    width = len(str(size))
    if len(wanted) == 1 and len(options.operands) <= 1:
        width = 1
    elif "-" in (options.operands or ["-"]) and not process.streams.input.is_file:
        width = _UNKNOWN_SIZE_WIDTH
    if len(options.operands) > 1:
        rows.append(([sum(row[n] for row, _ in rows) for n in range(len(wanted))], "total"))
    for counts, path in rows:
        label = f" {path}" if options.operands else ""
        process.write(" ".join(f"{count:{width}}" for count in counts) + f"{label}\n")


def nl(process: Process) -> None:
    options = Options(process.arguments, "b:")
    if (style := options.get("b", "t")) not in ("a", "t"):
        raise Unsupported("only -ba and -bt are available here")
    number = 0
    for line in process.lines(options.operands):
        counted = bool(line) or style == "a"
        number += counted
        process.write(f"{number:6}\t{line}\n" if counted else " " * 7 + "\n")
