"""`sed`, for printing, deleting and substituting."""

import re
from dataclasses import dataclass

import regex

from duetbench._retrieval.patterns import Pattern
from duetbench._retrieval.shell.posix import translated
from duetbench._retrieval.shell.process import (
    Misuse,
    Options,
    Process,
    Unsupported,
    lines_of,
    whole_number,
)

_WORDS = {"quiet": "n", "silent": "n", "expression": "e:", "regexp-extended": "E", "separate": "s"}
_ADDRESS = r"[0-9]+|\$|/(?:\\.|[^\\/])++/I?"
_INSTRUCTION = re.compile(
    rf"(?:(?P<first>{_ADDRESS})(?: *, *(?P<last>\+[0-9]+|{_ADDRESS}))?)? *(?P<not>!?) *"
    r"(?:(?P<verb>[pdq=}])(?=\s*(?:[;}]|$)| *\n)|(?P<open>\{)"
    r"|s(?P<mark>[^\\\n])(?P<old>(?:\\.|(?!(?P=mark))[^\\])++)(?P=mark)"
    r"(?P<new>(?:\\.|(?!(?P=mark))[^\\])*+)(?P=mark)(?P<flags>[gpiI0-9]*)(?=\s*(?:[;}]|$)| *\n))"
)
_BETWEEN = re.compile(r"[\s;]*")
_LACKING = "only p, d, q, = and s/// are available here, with addresses such as 3,9 or /word/"

Address = str | Pattern


@dataclass
class _Replace:
    old: Pattern
    new: list[str | int]
    """The replacement: literal text, and the numbers of the groups to put in."""
    flags: str


@dataclass
class _Instruction:
    first: Address | None
    last: Address | None
    negated: bool
    action: str | _Replace
    block_end: int = 0
    began: int | None = None
    """The line at which its range opened, while it is open."""

    def applies(self, number: int, line: str, final: bool) -> bool:
        return self._addresses(number, line, final) != self.negated

    def _addresses(self, number: int, line: str, final: bool) -> bool:
        if self.began is not None and (end := self._last_line(self.began)) and number > end:
            self.began = None
        if self.began is None:
            opens = self.first is None or _matches(self.first, number, line, final)
            self.began = number if opens and self.last else None
            return opens
        if isinstance(self.last, Pattern) and self.last.found_in(line):
            self.began = None
        return True

    def _last_line(self, began: int) -> int | None:
        if not isinstance(self.last, str) or self.last == "$":
            return None
        number = whole_number(self.last.lstrip("+"))
        return began + number if self.last.startswith("+") else max(began, number)


def sed(process: Process) -> int:
    options = Options(process.arguments, "ne:Ers", _WORDS)
    if "e" not in options and not options.operands:
        raise Misuse("give a script, such as sed -n '1,20p' FILE")
    source = "\n".join(options.all("e") or options.operands[:1])
    script = _parsed(source, "E" in options or "r" in options, process)
    paths = options.operands["e" not in options :] or ["-"]
    last = next((n for n in reversed(range(len(paths))) if process.has(paths[n])), 0)
    editor = _Editor(process, script, quiet="n" in options)
    number = 0
    inputs = ((n, text) for n, path in enumerate(paths) for _, text in process.inputs([path]))
    for place, text in inputs:
        lines = lines_of(text)
        number = 0 if "s" in options else number
        for position, line in enumerate(lines, 1):
            number += 1
            ends_file = position == len(lines)
            final = ends_file and ("s" in options or place == last)
            if not editor.edit(number, line, final, text.endswith("\n") or not ends_file):
                return 2 if process.failed else 0
        for instruction in script if "s" in options else ():
            instruction.began = None
    return 2 if process.failed else 0


class _Editor:
    def __init__(self, process: Process, script: list[_Instruction], *, quiet: bool) -> None:
        self._process, self._script, self._quiet = process, script, quiet
        self._pending_break = ""

    def edit(self, number: int, line: str, final: bool, has_line_break: bool) -> bool:
        """Run the script on one line. Returns False once it has quit."""
        self._process.budget.seconds_left()
        place, action = 0, None
        while place < len(self._script) and action != "q":
            instruction = self._script[place]
            place += 1
            if not instruction.applies(number, line, final):
                place = instruction.block_end or place
                continue
            match action := instruction.action:
                case "d":
                    return True
                case "p":
                    self._print(line, has_line_break)
                case "=":
                    self._print(str(number), True)
                case _Replace(flags=flags) as substitution:
                    line, changed = self._substituted(line, substitution)
                    if changed and "p" in flags:
                        self._print(line, has_line_break)
        if not self._quiet:
            self._print(line, has_line_break)
        if action == "q":
            self._process.write(self._pending_break)
        return action != "q"

    def _print(self, line: str, has_line_break: bool) -> None:
        """A last line that had no line break gets one only if more follows."""
        self._process.write(self._pending_break + line + ("\n" if has_line_break else ""))
        self._pending_break = "" if has_line_break else "\n"

    def _substituted(self, line: str, how: _Replace) -> tuple[str, bool]:
        wanted = whole_number(re.sub(r"\D", "", how.flags) or "1")
        pieces, kept_from, seen, previous_end = list[str](), 0, 0, -1
        for match in how.old.matches(line):
            if match.end() == previous_end:  # No empty match right after another.
                continue
            seen, previous_end = seen + 1, match.end()
            if seen >= wanted:
                new = [match[part] or "" if isinstance(part, int) else part for part in how.new]
                self._process.budget.spend(sum(map(len, new)) + len(new))
                pieces += [line[kept_from : match.start()], *new]
                kept_from = match.end()
                if "g" not in how.flags:
                    break
        return "".join(pieces) + line[kept_from:], bool(pieces)


def _parsed(source: str, extended: bool, process: Process) -> list[_Instruction]:
    def pattern(text: str, mark: str, flags: str, longest: int = 0) -> Pattern:
        plain = {mark: mark, "t": "\t", "n": "\n"}
        text = re.sub(r"\\(.)", lambda m: plain.get(m[1], m[0]), text)
        any_case = regex.IGNORECASE if "i" in flags.lower() else 0
        return Pattern(translated(text, extended=extended), any_case | longest, process.budget)

    def address(text: str | None) -> Address | None:
        if not text or not text.startswith("/"):
            return text
        inside, _, flags = text[1:].rpartition("/")
        return pattern(inside, "/", flags)

    script: list[_Instruction] = []
    blocks: list[_Instruction] = []
    at = 0
    while (gap := _BETWEEN.match(source, at)) and gap.end() < len(source):
        if not (found := _INSTRUCTION.match(source, gap.end())):
            raise Unsupported(_LACKING)
        at, action = found.end(), found["verb"] or found["open"]
        if found["first"] == "0":
            raise Unsupported("lines are numbered from 1")
        if action is None:
            old = pattern(found["old"], found["mark"], found["flags"], regex.POSIX)
            action = _Replace(old, _replacement(found["new"], old.groups), found["flags"])
        ends = address(found["first"]), address(found["last"])
        script.append(_Instruction(*ends, bool(found["not"]), action))
        if action == "{":
            blocks.append(script[-1])
        elif action == "}":
            if not blocks:
                raise Misuse("unexpected }")
            blocks.pop().block_end = len(script)
    if blocks:
        raise Misuse("unmatched {")
    return script


def _replacement(text: str, groups: int) -> list[str | int]:
    parts: list[str | int] = []
    for piece in re.findall(r"(?s)\\.|&|[^\\&]+", text):
        if re.fullmatch(r"\\[ULEul]", piece):
            raise Unsupported(f"{piece} is not available here; use tr")
        if re.fullmatch(r"&|\\[0-9]", piece):
            parts.append(number := 0 if piece == "&" else int(piece[1]))
            if number > groups:
                raise Misuse(f"the pattern has no group {number}")
        else:
            parts.append({"\\n": "\n", "\\t": "\t"}.get(piece) or piece.removeprefix("\\"))
    return parts


def _matches(address: Address, number: int, line: str, final: bool) -> bool:
    if isinstance(address, Pattern):
        return address.found_in(line)
    return final if address == "$" else number == whole_number(address)
