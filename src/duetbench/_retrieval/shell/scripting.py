"""The commands that join others up: `echo`, `printf`, `xargs`, `test` and the like."""

import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from duetbench._retrieval.shell.folder import HOME, is_home
from duetbench._retrieval.shell.process import (
    Misuse,
    Options,
    Process,
    Stream,
    Unsupported,
    lines_of,
    whole_number,
)

_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "0": "\0", "\\": "\\"}
_CONVERSION = re.compile(r"%(-?[0-9]{0,3}(?:\.[0-9]{1,3})?)(.?)", re.DOTALL)
_ITEM = re.compile(r"""(?:[^\s'"\\]|\\.|'[^'\n]*'|"[^"\n]*")++|(['"])""")
_QUOTING = re.compile(r"""\\(.)|'([^']*)'|"([^"]*)\"""")


def unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), text)


def echo(process: Process) -> None:
    words, flags = list(process.arguments), ""
    while words and re.fullmatch(r"-[neE]+", words[0]):
        flags += words.pop(0)
    text = " ".join(words)
    process.write((unescaped(text) if "e" in flags else text) + ("" if "n" in flags else "\n"))


def printf(process: Process) -> None:
    words = process.arguments[process.arguments[:1] == ["--"] :]
    if not words:
        raise Misuse("give a format")
    values = list(reversed(words[1:]))

    def converted(found: re.Match[str]) -> str:
        if found[0] == "%%":
            return "%"
        if found[2] not in ("s", "d"):
            raise Unsupported("only %s and %d are available here")
        value = values.pop() if values else ""
        text: str = found[0] % (value if found[2] == "s" else whole_number(value or "0"))
        process.budget.spend(len(text))
        return text

    template = unescaped(words[0])
    while True:
        process.budget.seconds_left()
        before = len(values)
        process.write(_CONVERSION.sub(converted, template))
        if len(values) in (0, before):
            return


def pwd(process: Process) -> None:
    process.write(f"{HOME}\n")


def cd(process: Process) -> None:
    if not all(map(is_home, process.arguments)):
        process.complain(f"{process.arguments[0]}: there is no folder but this one")


def basename(process: Process) -> None:
    if len(process.arguments) not in (1, 2):
        raise Misuse("give a path, and perhaps a suffix")
    name = process.arguments[0].rstrip("/").rpartition("/")[2]
    process.write((name.removesuffix("".join(process.arguments[1:])) or name) + "\n")


def test(process: Process) -> int:
    words = list(process.arguments)
    if process.name == "[" and (not words or words.pop() != "]"):
        raise Misuse("missing ]")
    negated = len(words) > 1 and words[0] == "!"
    return int(_holds(words[negated:], process) == negated)


def _holds(words: Sequence[str], process: Process) -> bool:
    match words:
        case [] | [_]:
            return any(words)
        case ["-n" | "-z" as asked, text]:
            return bool(text) == (asked == "-n")
        case ["-f" | "-s" | "-e" | "-d" as asked, path]:
            is_file = process.has(path)
            return (is_file and asked != "-d") or (is_home(path) and asked != "-f")
        case [left, "=" | "==" | "!=" as asked, right]:
            return (left == right) != (asked == "!=")
        case [left, "-eq" | "-ne" | "-lt" | "-le" | "-gt" | "-ge" as asked, right]:
            return bool(
                getattr(operator, asked[1:])(
                    whole_number(left.strip()), whole_number(right.strip())
                )
            )
    raise Unsupported("only one test of a file, a text or two numbers is available here")


def xargs(process: Process) -> int:
    words = {"null": "0", "no-run-if-empty": "r", "max-args": "n:", "delimiter": "d:"}
    options = Options(process.arguments, "0rn:d:I:", words, mixed=False)
    items = _items(process.streams.input.read(), options)
    command = options.operands or ["echo"]
    streams = replace(process.streams, input=Stream(process.budget))
    status = 0
    for line in _command_lines(process, command, items, options):
        if (outcome := process.start(line, streams)) == 127:
            return outcome
        status = 123 if outcome else status
    return status


def filled(process: Process, command: Sequence[str], mark: str, value: str) -> list[str]:
    process.budget.spend(sum(word.count(mark) for word in command) * len(value))
    return [word.replace(mark, value) for word in command]


def _command_lines(
    process: Process, command: Sequence[str], items: Sequence[str], options: Options
) -> Iterator[list[str]]:
    if "I" in options:
        yield from (filled(process, command, options.get("I"), item) for item in items)
        return
    if not (size := options.count("n", len(items) or 1)):
        raise Misuse("-n must be at least 1")
    for start in range(0, len(items) or "r" not in options, size):
        yield [*command, *items[start : start + size]]


def _items(text: str, options: Options) -> list[str]:
    if delimiter := "\0" if "0" in options else unescaped(options.get("d")):
        return text.removesuffix(delimiter).split(delimiter) if text else []
    found = list(_ITEM.finditer(text))
    if any(item[1] for item in found):
        raise Misuse("unmatched quote; use -d '\\n' to take each line as it is")
    items = [item[0] for item in found]
    if "I" in options:
        items = [line.lstrip() for line in lines_of(text) if line.strip()]
    return [_QUOTING.sub(lambda quote: "".join(quote.groups("")), item) for item in items]
