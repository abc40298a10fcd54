"""Running a command line."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from duetbench._core.text import encodable
from duetbench._retrieval.patterns import BadPattern, Budget, OverLimit
from duetbench._retrieval.shell import filters, listing, reading, scripting
from duetbench._retrieval.shell.expansion import arguments, joined
from duetbench._retrieval.shell.folder import split_path
from duetbench._retrieval.shell.grep import grep
from duetbench._retrieval.shell.process import (
    Misuse,
    Process,
    Stream,
    Streams,
    Unsupported,
    to_bytes,
)
from duetbench._retrieval.shell.sed import sed
from duetbench._retrieval.shell.syntax import (
    Choice,
    Command,
    Loop,
    Script,
    Simple,
    Substitution,
    While,
    Word,
    parse,
)

_COMMAND_CHARACTERS = 20_000
_OUTPUT_CHARACTERS = 100_000
_ERROR_CHARACTERS = 2_000
_TAKE_ANY_TEXT = ("echo", "printf", "test", "[")

_COMMANDS: Mapping[str, Callable[[Process], int | None]] = {
    "ls": listing.ls,
    "find": listing.find,
    "cat": reading.cat,
    "head": reading.head,
    "tail": reading.tail,
    "wc": reading.wc,
    "nl": reading.nl,
    "grep": grep,
    "egrep": grep,
    "fgrep": grep,
    "sed": sed,
    "sort": filters.sort,
    "uniq": filters.uniq,
    "cut": filters.cut,
    "tr": filters.tr,
    "xargs": scripting.xargs,
    "echo": scripting.echo,
    "printf": scripting.printf,
    "basename": scripting.basename,
    "test": scripting.test,
    "[": scripting.test,
    "pwd": scripting.pwd,
    "cd": scripting.cd,
    "true": lambda process: 0,
    "false": lambda process: 1,
}
"""A command that returns no status has 1 if it complained, and otherwise 0."""


@dataclass(frozen=True)
class Finished:
    status: int
    output: str
    errors: str

    def report(self) -> str:
        """The tool's result, as the agent gets it."""
        output, errors = _cut(self.output, _OUTPUT_CHARACTERS), _cut(self.errors, _ERROR_CHARACTERS)
        if errors and self.status:
            errors = f"Error (exit code {self.status}): {errors}"
        if output and errors:
            return f"{output.removesuffix(chr(10))}\n{errors}"
        silence = {0: "(no output)", 1: "Nothing matched (exit code 1)."}
        return output or errors or silence.get(self.status, f"Exit code {self.status}.")


def run(command: str, files: Mapping[str, str]) -> Finished:
    """Raises `OverLimit` for a command that takes too much time or memory."""
    if len(command) > _COMMAND_CHARACTERS:
        raise OverLimit(f"The command is longer than {_COMMAND_CHARACTERS:,} characters.")
    budget = Budget(sum(map(len, files.values())))
    streams = Streams(Stream(budget), Stream(budget), Stream(budget))
    try:
        script = parse(encodable(command))
        status = _Shell(files, budget, streams.errors).script(script, streams)
    except (Misuse, Unsupported) as problem:
        status = 2
        streams.errors.write(f"sh: {problem}\n")
    except RecursionError:
        raise OverLimit("The command is nested too deeply.") from None
    return Finished(status, streams.output.read(), streams.errors.read())


class _Shell:
    def __init__(self, files: Mapping[str, str], budget: Budget, terminal: Stream) -> None:
        self._files, self._budget, self._terminal = files, budget, terminal
        self._variables = {"?": "0"}

    def script(self, script: Script, streams: Streams) -> int:
        status = 0
        for pipeline in script:
            if pipeline.after == ("&&" if status else "||"):
                continue
            source = streams.input
            for command in pipeline.commands:
                sink = streams.output if command is pipeline.commands[-1] else self._stream()
                status = self._command(command, Streams(source, sink, streams.errors))
                source = sink
            status = int(not status) if pipeline.negated else status
            self._variables["?"] = str(status)
        return status

    def _command(self, command: Command, streams: Streams) -> int:
        self._budget.seconds_left()
        for operator, word in command.redirections:
            target = " ".join(self._arguments([word], streams))
            if not operator.endswith("<"):
                streams = self._redirected(streams, operator, target)
            elif (text := self._files.get(split_path(target)[1])) is None and target != "/dev/null":
                streams.errors.write(f"sh: {target}: No such file or directory\n")
                return 1
            else:
                streams = replace(streams, input=Stream(self._budget, [text or ""], is_file=True))
        match command.action:
            case Simple() as simple:
                return self._simple(simple, streams)
            case Loop(variable, words, body):
                status = 0
                for value in self._arguments(words, streams):
                    self._variables[variable] = value
                    status = self.script(body, streams)
                return status
            case While(condition, body):
                status = 0
                while self.script(condition, streams) == 0:
                    status = self.script(body, streams)
                return status
            case Choice(branches, otherwise):
                chosen = (body for test, body in branches if self.script(test, streams) == 0)
                return self.script(next(chosen, otherwise), streams)
            case script:
                return self.script(script, streams)

    def _redirected(self, streams: Streams, operator: str, target: str) -> Streams:
        sinks = {"/dev/null": self._stream()}
        if operator.endswith("&"):
            sinks |= {"1": streams.output, "2": streams.errors}
        if (sink := sinks.get(target)) is None:
            raise Unsupported(f"cannot write to {target}: the knowledge base is read-only")
        output = streams.output if operator.startswith("2") else sink
        return Streams(streams.input, output, sink if operator[0] in "2&" else streams.errors)

    def _simple(self, command: Simple, streams: Streams) -> int:
        if words := self._arguments(command.words, streams):
            if words[0] == "read":
                return self._read(words[1:], command.assignments, streams)
            return self._start(words, streams)
        status = 0
        for name, word in command.assignments:
            self._variables[name] = joined(word, lambda part: self._value(part, streams))
            if any(isinstance(p, Substitution) and not isinstance(p.source, str) for p in word):
                status = int(self._variables["?"])
        return status

    def _read(
        self, words: Sequence[str], assignments: Sequence[tuple[str, Word]], streams: Streams
    ) -> int:
        names = [word for word in words if word != "-r"]
        if len(names) != 1 or not names[0].isidentifier() or any(w for _, w in assignments):
            raise Unsupported("only `read NAME` and `IFS= read -r NAME` are available here")
        line, ended, rest = streams.input.read().partition("\n")
        streams.input.parts.append(rest)
        self._variables[names[0]] = line if assignments else line.strip(" \t")
        return int(not ended)

    def _start(self, words: Sequence[str], streams: Streams) -> int:
        self._budget.seconds_left()
        name, *rest = words
        if name not in _COMMANDS:
            known = ", ".join(sorted(filter(str.isalpha, _COMMANDS)))
            self._refuse(f"{name}: not available in this read-only shell, which has {known}")
            return 127
        if name not in _TAKE_ANY_TEXT and any(len(word) > _COMMAND_CHARACTERS for word in rest):
            raise OverLimit(f"An argument is longer than {_COMMAND_CHARACTERS:,} characters.")
        process = Process(name, rest, streams, self._files, self._budget, self._start)
        try:
            status = _COMMANDS[name](process)
        except Unsupported as problem:
            self._refuse(f"{name}: {problem}")
            return 2
        except (Misuse, BadPattern) as problem:
            process.complain(str(problem))
            return 2 if name.endswith(("grep", "sort", "test", "[")) else 1
        return int(process.failed) if status is None else status

    def _refuse(self, problem: str) -> None:
        """Shown even under `2>/dev/null`, or the agent would think that nothing was found."""
        if f"{problem}\n" not in self._terminal.parts[-10:]:
            self._terminal.write(f"{problem}\n")

    def _arguments(self, words: Sequence[Word], streams: Streams) -> list[str]:
        return arguments(words, lambda part: self._value(part, streams), self._files, self._budget)

    def _value(self, part: Substitution, streams: Streams) -> str:
        if isinstance(part.source, str):
            value = self._variables.get(part.source, "")
            self._budget.spend(len(value))
            return value
        self.script(part.source, inner := replace(streams, output=self._stream()))
        return inner.output.read().rstrip("\n")

    def _stream(self) -> Stream:
        return Stream(self._budget)


def _cut(text: str, limit: int) -> str:
    shown = to_bytes(text[:limit]).decode(errors="replace")
    if len(text) <= limit:
        return shown
    return f"{shown}\n[Cut off: {len(text) - limit:,} more characters. Narrow the command down.]"
