"""What one command is given: arguments, streams and the files."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from duetbench._retrieval.patterns import Budget
from duetbench._retrieval.shell.folder import is_home, split_path

_OPTION_CHARACTERS = 20_000


class Unsupported(Exception):
    """Something that a real shell can do and this cannot. It is shown even with `2>/dev/null`."""


class Misuse(Exception):
    """Something that the real command refuses too."""


@dataclass
class Stream:
    budget: Budget
    parts: list[str] = field(default_factory=list)
    is_file: bool = False

    def write(self, text: str) -> None:
        self.budget.spend(len(text))
        self.parts.append(text)

    def read(self) -> str:
        text, self.parts = "".join(self.parts), []
        return text


@dataclass(frozen=True)
class Streams:
    input: Stream
    output: Stream
    errors: Stream


@dataclass
class Process:
    name: str
    arguments: Sequence[str]
    streams: Streams
    files: Mapping[str, str]
    budget: Budget
    start: Callable[[Sequence[str], Streams], int]
    """Runs another command, and gives its status."""
    failed: bool = False

    def write(self, text: str) -> None:
        self.streams.output.write(text)

    def write_lines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write(f"{line}\n")

    def complain(self, problem: str) -> None:
        self.failed = True
        self.streams.errors.write(f"{self.name}: {problem}\n")

    def has(self, path: str) -> bool:
        """Whether it names a file."""
        return split_path(path)[1] in self.files

    def inputs(self, paths: Sequence[str]) -> Iterator[tuple[str, str]]:
        """Each path that can be read, with its text. No path, or `-`, is standard input."""
        for path in paths or ["-"]:
            self.budget.seconds_left()
            if path == "-":
                yield path, self.streams.input.read()
            elif (text := self.files.get(split_path(path)[1])) is not None:
                yield path, text
            else:
                why = "Is a directory" if is_home(path) else "No such file or directory"
                self.complain(f"{path}: {why}")

    def lines(self, paths: Sequence[str]) -> list[str]:
        """Of all the inputs."""
        found = []
        for _, text in self.inputs(paths):
            self.budget.spend(len(text))
            found += lines_of(text)
        return found


class Options:
    """Arguments as GNU tools read them."""

    def __init__(
        self,
        arguments: Sequence[str],
        letters: str,
        words: Mapping[str, str] | None = None,
        *,
        number: str | None = None,
        mixed: bool = True,
    ) -> None:
        """`letters` is as for getopt. `words` gives each long option's letter or other name, with
        a colon if it takes a value. `number` is the option that `-5` stands for. Unless `mixed`,
        options end at the first operand.
        """
        self.given: list[tuple[str, str]] = []
        self.operands: list[str] = []
        self._letters, self._words, self._number = letters, words or {}, number
        rest = iter(arguments)
        for argument in rest:
            if argument == "--":
                self.operands += rest
            elif argument.startswith("--"):
                self._read_word(argument, rest)
            elif argument.startswith("-") and argument != "-":
                self._read_letters(argument[1:], rest)
            else:
                self.operands += [argument] if mixed else [argument, *rest]
        if sum(len(value) + 1 for _, value in self.given) > _OPTION_CHARACTERS:
            raise Unsupported("there are too many options")
        self._last = dict(self.given)

    def __contains__(self, name: str) -> bool:
        return name in self._last

    def get(self, name: str, default: str = "") -> str:
        return self._last.get(name, default)

    def all(self, name: str) -> list[str]:
        return [value for key, value in self.given if key == name]

    def last_of(self, *names: str) -> str | None:
        return next((key for key, _ in reversed(self.given) if key in names), None)

    def count(self, name: str, default: int) -> int:
        return whole_number(self._last[name]) if name in self else default

    def _read_word(self, argument: str, rest: Iterator[str]) -> None:
        word, equals, value = argument[2:].partition("=")
        if word not in self._words:
            raise Unsupported(f"the option --{word} is not available here")
        if (name := self._words[word]).endswith(":") and not equals:
            value = _value(rest, f"--{word}")
        self.given.append((name.rstrip(":"), value))

    def _read_letters(self, letters: str, rest: Iterator[str]) -> None:
        while letters:
            if self._number and (digits := re.match(r"[0-9]+", letters)):
                self.given.append((self._number, digits[0]))
                letters = letters[digits.end() :]
                continue
            letter, letters = letters[0], letters[1:]
            if letter == ":" or letter not in self._letters:
                raise Unsupported(f"the option -{letter} is not available here")
            if f"{letter}:" in self._letters:
                self.given.append((letter, letters or _value(rest, f"-{letter}")))
                return
            self.given.append((letter, ""))


def _value(rest: Iterator[str], option: str) -> str:
    if (value := next(rest, None)) is None:
        raise Misuse(f"{option} needs a value")
    return value


def whole_number(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", text):
        raise Misuse(f"{text!r} is not a whole number")
    return int(text)


def lines_of(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def to_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def from_bytes(data: bytes) -> str:
    """Half a character survives until another command joins it up or the output is shown."""
    return data.decode(errors="surrogateescape")
