"""POSIX's basic and extended regular expressions, with GNU's additions, in `regex`'s syntax."""

import re

import regex

from duetbench._retrieval.patterns import BadPattern

_BRACKET = re.compile(r"\[(\^?)((?:\[:[a-z]+:\]|.)(?:\[:[a-z]+:\]|[^\]])*+)\]", re.DOTALL)
_MEMBER = re.compile(r"\[:([a-z]+):\]|(.)-(.)|.", re.DOTALL)
_BASIC_COUNT = re.compile(r"\\\{([0-9]*(?:,[0-9]*)?)\\\}")
_EXTENDED_COUNT = re.compile(r"\{([0-9]+(?:,[0-9]*)?|,[0-9]*)\}")
_CLASSES = "alnum alpha blank cntrl digit graph lower print punct space upper xdigit"
_ANCHORS = {"<": r"\m", ">": r"\M", "b": r"\b", "B": r"\B", "`": "^", "'": "$"}
_SHORTHANDS = {"w": r"\w", "W": r"[^\w\n]", "s": r"[^\S\n]", "S": r"\S"}
_OPERATORS = "(){|+?"


def translated(pattern: str, *, extended: bool) -> str:
    """The result never matches a line break, so it can be tried on a whole file at once."""
    return _Translator(pattern, extended).result()


class _Translator:
    def __init__(self, pattern: str, extended: bool) -> None:
        self._pattern, self._extended, self._at = pattern, extended, 0
        self._groups: list[list[str]] = [[]]
        self._repeated = False

    def result(self) -> str:
        while self._at < len(self._pattern):
            self._step()
        if len(self._groups) > 1:
            raise BadPattern("unmatched ( or \\(")
        return "".join(self._groups[0])

    def _step(self) -> None:
        start, pieces = self._at, self._groups[-1]
        escaped = self._pattern[start] == "\\"
        self._at += 1 + escaped
        if not (character := self._pattern[self._at - 1 : self._at]):
            raise BadPattern("trailing backslash")
        operator = escaped != self._extended if character in _OPERATORS else not escaped
        repeated, self._repeated = self._repeated, False
        if operator and (repeat := self._repeat(character, start)):
            if self._can_repeat():
                # Group the first repeat: `regex` would read `a+?` as lazy and `a++` as possessive.
                pieces[-1] = (f"(?:{pieces[-1]})" if repeated else pieces[-1]) + repeat
                self._repeated = True
            elif not self._extended:
                pieces.append(regex.escape(repeat))
        elif operator and character == "(":
            self._groups.append([])
        elif operator and character == ")" and len(self._groups) > 1:
            self._groups.pop()
            self._groups[-1].append(f"({''.join(pieces)})")
        elif operator and character == ")" and not self._extended:
            raise BadPattern("unmatched \\)")
        else:
            pieces.append(self._atom(character, start, operator, escaped))

    def _can_repeat(self) -> bool:
        return self._groups[-1][-1:] not in ([], ["|"], ["^"])

    def _repeat(self, character: str, start: int) -> str | None:
        if character != "{":
            return character if character in "*+?" else None
        count = (_EXTENDED_COUNT if self._extended else _BASIC_COUNT).match(self._pattern, start)
        if count and count[1]:
            self._at = count.end()
            return f"{{{count[1]}}}"
        if not self._extended:
            raise BadPattern("invalid content of \\{\\}")
        return None

    def _atom(self, character: str, start: int, operator: bool, escaped: bool) -> str:
        rest, first = self._pattern[self._at : self._at + 2], self._groups[-1][-1:] in ([], ["|"])
        if operator and character == "[":
            return self._bracket(start)
        if operator and (
            character in ".|"
            or (character == "^" and (self._extended or first))
            or (character == "$" and (self._extended or rest in ("", "\\)", "\\|")))
        ):
            return character
        if escaped and character in "123456789":
            return f"(?:\\{character})"
        special = (_ANCHORS | _SHORTHANDS).get(character) if escaped else None
        return special or regex.escape(character)

    def _bracket(self, start: int) -> str:
        if not (found := _BRACKET.match(self._pattern, start)) or found[0] == "[^]":
            raise BadPattern("unmatched [")
        self._at = found.end()
        members = []
        for member in _MEMBER.finditer(found[2]):
            if member[1] and member[1] not in _CLASSES.split():
                raise BadPattern("invalid character class name")
            ends = [member[2], member[3]] if member[2] else [member[0]]
            members.append(member[0] if member[1] else "-".join(map(regex.escape, ends)))
        inside = "".join(members)
        return rf"[^{inside}\n]" if found[1] else rf"(?:(?!\n)[{inside}])"
