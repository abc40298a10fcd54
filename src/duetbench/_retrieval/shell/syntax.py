"""Reading a command line: the part of Bash that an agent needs for looking things up."""

import re
from dataclasses import dataclass, field

from duetbench._retrieval.shell.process import Misuse, Unsupported

_DEPTH = 16
_BLANK = re.compile(r"(?:[ \t\r]|\\\n)*+(?:#[^\n]*)?")
_REDIRECTION = re.compile(r"(?:[12&]?>>?|0?<)[&<(]?")
_VARIABLE = re.compile(r"\$(?:([A-Za-z_]\w*|\?)|\{([A-Za-z_]\w*)\})", re.ASCII)
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=", re.ASCII)
_WORD_ENDS = " \t\r\n;&|<>()"
_CLOSERS = ("do", "done", "then", "elif", "else", "fi", "}")
_LACKING = ("until", "case", "function", "select", "[[")


@dataclass(frozen=True)
class Quoted:
    text: str


@dataclass(frozen=True)
class Substitution:
    source: "str | Script"
    """A variable's name, or commands."""
    quoted: bool


Word = list[str | Quoted | Substitution]
"""A plain `str` is one unquoted character."""


@dataclass
class Simple:
    assignments: list[tuple[str, Word]] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)


@dataclass
class Loop:
    variable: str
    words: list[Word]
    body: "Script"


@dataclass
class While:
    test: "Script"
    body: "Script"


@dataclass
class Choice:
    branches: "list[tuple[Script, Script]]"
    otherwise: "Script"


@dataclass
class Command:
    action: "Simple | Loop | While | Choice | Script"
    redirections: list[tuple[str, Word]]


@dataclass
class Pipeline:
    after: str
    """The operator that joins it to the pipeline before: `&&`, `||` or `;`."""
    negated: bool
    commands: list[Command]


Script = list[Pipeline]


def parse(text: str) -> Script:
    reader = _Reader(text)
    script = reader.script()
    if reader.at < len(text):
        raise reader.unexpected()
    return script


class _Reader:
    def __init__(self, text: str) -> None:
        self.text, self.at, self._depth = text, 0, 0

    def unexpected(self) -> Misuse:
        rest = self.text[self.at : self.at + 20]
        return Misuse(f"syntax error near {rest!r}" if rest else "syntax error at the end")

    def script(self) -> Script:
        self._depth += 1
        if self._depth > _DEPTH:
            raise Unsupported("the command is nested too deeply")
        pipelines, after = [], ";"
        while True:
            self._skip_lines()
            if after == ";" and (self._next() in ("", ")") or any(map(self._sees, _CLOSERS))):
                break
            pipelines.append(self._pipeline(after))
            if self._take("&&"):
                after = "&&"
            elif self._take("||"):
                after = "||"
            elif self._take(";") or self._take("\n"):
                after = ";"
            elif self._next() == "&":
                raise Unsupported("commands cannot run in the background; quote a literal &")
            else:
                break
        self._depth -= 1
        return pipelines

    def _pipeline(self, after: str) -> Pipeline:
        pipeline = Pipeline(after, self._keyword("!"), [self._command()])
        while self._next() == "|" and not self.text.startswith("||", self.at):
            self.at += 1
            self._skip_lines()
            pipeline.commands.append(self._command())
        return pipeline

    def _command(self) -> Command:
        if lacking := next(filter(self._sees, _LACKING), None):
            raise Unsupported(f"`{lacking}` is not available here; use `for`, `while` or `if`")
        command = Command(self._compound(), [])
        while True:
            self._next()
            if operator := self._match(_REDIRECTION):
                if operator[0][-1] == "(" or operator[0].endswith("<<"):
                    raise Unsupported(f"`{operator[0]}` is not available here; use a pipe")
                command.redirections.append((operator[0], self._needed_word()))
            elif not isinstance(simple := command.action, Simple) or self._word_is_over():
                break
            elif not simple.words and (name := self._match(_ASSIGNMENT)):
                simple.assignments.append((name[1], self._word()))
            else:
                simple.words.append(self._word())
        if command == Command(Simple(), []):
            raise self.unexpected()
        return command

    def _compound(self) -> Simple | Loop | While | Choice | Script:
        """An empty `Simple` if the command is none of these."""
        if self._take("("):
            return self._until(")")
        if self._keyword("{"):
            return self._until("}")
        if self._keyword("for"):
            return self._loop()
        if self._keyword("while"):
            return While(self._until("do"), self._until("done"))
        return self._choice() if self._keyword("if") else Simple()

    def _loop(self) -> Loop:
        self._next()
        if not (name := self._match(_NAME)) or not self._keyword("in"):
            raise Unsupported("a loop is written `for NAME in WORDS; do COMMANDS; done`")
        words = []
        while not (self._take(";") or self._take("\n")):
            words.append(self._needed_word())
        self._skip_lines()
        self._expect("do")
        return Loop(name[0], words, self._until("done"))

    def _choice(self) -> Choice:
        branches = [(self._until("then"), self.script())]
        while self._keyword("elif"):
            branches.append((self._until("then"), self.script()))
        otherwise = self.script() if self._keyword("else") else []
        self._expect("fi")
        return Choice(branches, otherwise)

    def _until(self, closer: str) -> Script:
        script = self.script()
        self._expect(closer)
        return script

    def _needed_word(self) -> Word:
        self._next()
        if self._word_is_over():
            raise self.unexpected()
        return self._word()

    def _word(self) -> Word:
        word: Word = []
        while not self._word_is_over():
            character = self.text[self.at]
            if character in "$`":
                word.append(self._substitution(quoted=False))
                continue
            self.at += 1
            if character == "'":
                if (end := self.text.find("'", self.at)) < 0:
                    raise Misuse("a ' is never closed")
                word.append(Quoted(self.text[self.at : end]))
                self.at = end + 1
            elif character == '"':
                word += self._double_quoted()
            elif character == "\\" and self.at < len(self.text):
                word += [Quoted(self.text[self.at])] if self.text[self.at] != "\n" else []
                self.at += 1
            else:
                word.append(character)
        return word

    def _double_quoted(self) -> Word:
        word: Word = [Quoted("")]
        while (character := self.text[self.at : self.at + 1]) != '"':
            if not character:
                raise Misuse('a " is never closed')
            if character in "$`":
                word.append(self._substitution(quoted=True))
            elif character == "\\" and self.text.startswith(tuple('$`"\\\n'), self.at + 1):
                word.append(Quoted(self.text[self.at + 1].strip("\n")))
                self.at += 2
            else:
                word.append(Quoted(character))
                self.at += 1
        self.at += 1
        return word

    def _substitution(self, *, quoted: bool) -> Quoted | Substitution:
        if name := self._match(_VARIABLE):
            return Substitution(name[1] or name[2], quoted)
        start = self.text[self.at : self.at + 3]
        if start.startswith(("`", "$((", "${")) or (start.startswith("$'") and not quoted):
            raise Unsupported("only $NAME and $(COMMAND) are expanded here; use single quotes")
        if start.startswith("$("):
            self.at += 2
            return Substitution(self._until(")"), quoted)
        if start[1:2].isdigit():
            # Bash would drop the digit, and "$50" would silently search for "0".
            raise Unsupported(f"Bash reads {start[:2]} as a variable; put it in single quotes")
        self.at += 1
        return Quoted("$")

    def _word_is_over(self) -> bool:
        return self.text[self.at : self.at + 1] in _WORD_ENDS

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def _next(self) -> str:
        """The character after any blanks and comment."""
        self._match(_BLANK)
        return self.text[self.at : self.at + 1]

    def _skip_lines(self) -> None:
        while self._take("\n"):
            pass

    def _take(self, token: str) -> bool:
        self._next()
        found = self.text.startswith(token, self.at)
        if found:
            self.at += len(token)
        return found

    def _sees(self, keyword: str) -> bool:
        self._next()
        end = self.at + len(keyword)
        return self.text.startswith(keyword, self.at) and self.text[end : end + 1] in _WORD_ENDS

    def _keyword(self, keyword: str) -> bool:
        return self._sees(keyword) and self._take(keyword)

    def _expect(self, closer: str) -> None:
        if not (self._take(closer) if closer == ")" else self._keyword(closer)):
            raise self.unexpected()
