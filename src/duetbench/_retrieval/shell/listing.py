"""`ls` and `find`."""

import math
from collections.abc import Callable, Sequence

from duetbench._retrieval.shell.expansion import glob_test
from duetbench._retrieval.shell.folder import inside, is_home, split_path
from duetbench._retrieval.shell.process import (
    Misuse,
    Options,
    Process,
    Unsupported,
    to_bytes,
    whole_number,
)
from duetbench._retrieval.shell.scripting import filled

_BLOCK = 4096
_Test = Callable[[str], object]


def ls(process: Process) -> int:
    words = {"all": "a", "almost-all": "A", "reverse": "r", "recursive": "R", "color": "color"}
    options = Options(process.arguments, "1laAhdrRStF", words)
    files, folders = [], []
    for path in options.operands or ["."]:
        if is_home(path) and "d" not in options:
            folders.append(path)
        elif is_home(path) or process.has(path):
            files.append(path)
        else:
            process.complain(f"cannot access '{path}': No such file or directory")
    _list(process, files, options)
    for place, folder in enumerate(sorted(folders, reverse="r" in options)):
        process.budget.seconds_left()
        if len(options.operands) > 1 or "R" in options:
            process.write(f"\n{folder}:\n" if place or files else f"{folder}:\n")
        names = [*([".", ".."] if "a" in options else []), *process.files]
        if "l" in options:
            blocks = sum(math.ceil(_size(process, name) / _BLOCK) for name in names)
            process.write(f"total {_readable(blocks * _BLOCK) if 'h' in options else blocks * 4}\n")
        _list(process, names, options)
    return 2 if process.failed else 0


def _list(process: Process, paths: Sequence[str], options: Options) -> None:
    sizes = {path: _size(process, path) for path in set(paths)}
    shown = {path: _readable(n) if "h" in options else str(n) for path, n in sizes.items()}
    width = max(map(len, shown.values()), default=0)
    ordered = sorted(paths, key=lambda path: (-sizes[path] if "S" in options else 0, path))
    for path in reversed(ordered) if "r" in options else ordered:
        is_file = process.has(path)
        mode = "-r--r--r-- 1" if is_file else "dr-xr-xr-x 2"
        details = f"{mode} kb_user kb_group {shown[path]:>{width}} Jan  1 00:00 "
        slash = "/" if "F" in options and not is_file else ""
        process.write(f"{details if 'l' in options else ''}{path}{slash}\n")


def _size(process: Process, path: str) -> int:
    text = process.files.get(split_path(path)[1])
    return _BLOCK if text is None else len(to_bytes(text))


def _readable(size: int) -> str:
    if size < 1024:
        return str(size)
    amount, unit = (size / 1024, "K") if size < 1024**2 else (size / 1024**2, "M")
    return f"{math.ceil(amount * 10) / 10}{unit}" if amount <= 9.9 else f"{math.ceil(amount)}{unit}"


def find(process: Process) -> None:
    words = process.arguments
    split = next((n for n, w in enumerate(words) if w.startswith(("-", "(", "!"))), len(words))
    search = _Search(process, words[split:])
    for start in words[:split] or ["."]:
        if not is_home(start) and not process.has(start):
            process.complain(f"'{start}': No such file or directory")
            continue
        below = [inside(start, name) for name in process.files] if is_home(start) else []
        for depth, paths in enumerate([[start], below]):
            for path in paths if search.least <= depth <= search.most else ():
                process.budget.seconds_left()
                if search.test(path) and not search.acts:
                    process.write(f"{path}\n")
    for command, paths in search.batches:
        if paths and process.start([*command, *paths], process.streams):
            process.failed = True


class _Search:
    """The expression of a `find`."""

    def __init__(self, process: Process, words: Sequence[str]) -> None:
        self._process, self._words = process, list(reversed(words))
        self.least, self.most, self.acts = 0, 1, False
        self.batches: list[tuple[list[str], list[str]]] = []
        self.test = self._alternatives()
        if self._words:
            raise Misuse(f"unexpected {self._words[-1]}")

    def _alternatives(self) -> _Test:
        branches: list[list[_Test]] = [[]]
        while self._words and self._words[-1] != ")":
            if (word := self._words.pop()) in ("-o", "-or"):
                branches.append([])
            elif word not in ("-a", "-and"):
                branches[-1].append(self._term(word))
        return lambda path: any(all(test(path) for test in branch) for branch in branches)

    def _term(self, word: str) -> _Test:
        self._process.budget.seconds_left()
        match word:
            case "!" | "-not":
                negated = self._term(self._value(word))
                return lambda path: not negated(path)
            case "(":
                group = self._alternatives()
                self._value(word)
                return group
            case "-name" | "-iname":
                named = glob_test(self._value(word), any_case=word == "-iname")
                return lambda path: named(path.rstrip("/").rpartition("/")[2])
            case "-path" | "-ipath":
                return glob_test(self._value(word), any_case=word == "-ipath")
            case "-type":
                kind = self._value(word)
                return lambda path: kind == ("d" if is_home(path) else "f")
            case "-mindepth":
                self.least = whole_number(self._value(word))
            case "-maxdepth":
                self.most = whole_number(self._value(word))
            case "-print" | "-print0" | "-printf" | "-exec":
                self.acts = True
                return self._command() if word == "-exec" else self._printer(word)
            case _ if word.startswith("-"):
                raise Unsupported(f"{word} is not available here")
            case _:
                raise Misuse(f"paths must come first: {word}. Put quotes round a pattern")
        return lambda path: True

    def _printer(self, word: str) -> _Test:
        template = {"-print": "%p\\n", "-print0": "%p\\0"}.get(word) or self._value(word)
        if template not in ("%p\\n", "%p\\0", "%f\\n"):
            raise Unsupported("-printf takes only '%p\\n' or '%f\\n' here")

        def printed(path: str) -> bool:
            shown = split_path(path)[1] if "%f" in template and not is_home(path) else path
            self._process.write(shown + ("\0" if "0" in template else "\n"))
            return True

        return printed

    def _command(self) -> _Test:
        process, command = self._process, [self._value("-exec")]
        while (word := self._value("-exec")) != ";":
            if word == "+" and command[-1] == "{}":
                return self._batch(command[:-1])
            command.append(word)
        return lambda path: not process.start(filled(process, command, "{}", path), process.streams)

    def _batch(self, command: list[str]) -> _Test:
        paths: list[str] = []
        self.batches.append((command, paths))

        def gathered(path: str) -> bool:
            self._process.budget.spend(len(path))
            paths.append(path)
            return True

        return gathered

    def _value(self, word: str) -> str:
        if not self._words:
            raise Misuse(f"{word} is not complete")
        return self._words.pop()
