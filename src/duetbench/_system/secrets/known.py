"""Secrets that we have been given, and finding them again in whatever encoding."""

import html
import re
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse
from json import dumps
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from duetbench._system.secrets.looks import is_joined_words, is_phrase

REMOVED = "<removed>"

_SHORTEST, _SHORTEST_IN_WORDS = 6, 8
"""What is shorter is a placeholder, and could stand in any text."""
_PLACEHOLDERS = ("anything", "changeme", "password", "placeholder", "postgres")
_PIECE = 12
_LAYERS = 3
"""How many times over a text may have been escaped, as by one gateway behind another."""
_SCHEME = re.compile(r"[A-Za-z][\w-]* (\S+)")
_RUN = re.compile(r"""(?:\\{0,8}+[^\s"'<>,(){}\[\]\\]++)++""")
_ENTITY = re.compile(r"&#?\w{1,10};")
_ESCAPED = re.compile(rf"%[0-9A-Fa-f][0-9A-Fa-f]|\\[ux/']|{_ENTITY.pattern}|\0")
_BACKSLASHED = re.compile(r"\\{1,8}(?:(?:u00|x)([0-9A-Fa-f]{2})|([/']))")


@dataclass(frozen=True)
class _Secret:
    value: str
    label: str
    is_key: bool
    """Whether no ordinary text holds it by chance."""

    @cached_property
    def spellings(self) -> list[str]:
        """Those with a clear start and end, which are replaced exactly."""
        value = self.value
        escaped = dumps(value)[1:-1], repr(value)[1:-1], html.escape(value), quote_plus(value)
        cased = () if is_joined_words(value) else (value.lower(), value.upper())
        spellings = dict.fromkeys([value, *escaped, quote(value, safe=""), *cased])
        return sorted(spellings, key=len, reverse=True)

    @cached_property
    def traces(self) -> list[str]:
        """What gives it away inside a longer run of characters, such as base64."""
        data = self.value.encode()
        coded = [*_in_base64(data), *_in_base64(quote(data, safe="").encode())]
        coded += [one.replace("+", "-").replace("/", "_") for one in coded]
        return list(dict.fromkeys([*self.spellings, *coded, data.hex(), data.hex().upper()]))

    @cached_property
    def pieces(self) -> list[str]:
        """These are left of a long key that was cut short, or wrapped over several lines."""
        if len(self.value) < 2 * _PIECE or is_joined_words(self.value):
            return self.traces
        starts = ((one, range(0, len(one) - _PIECE + 1, _PIECE // 2)) for one in self.traces)
        pieces = (one[start : start + _PIECE] for one, places in starts for start in places)
        return [*self.traces, *filterfalse(is_joined_words, dict.fromkeys(pieces))]

    def replaced(self, text: str, label: str, traces: list[str]) -> str:
        for spelling in filter(text.__contains__, self.spellings):
            if self.is_key and len(spelling) >= _SHORTEST_IN_WORDS:
                text = text.replace(spelling, label)
            else:
                text = label.join(re.split(rf"(?<![^\W_]){re.escape(spelling)}(?![^\W_])", text))
        if not self.is_key:
            return text

        def shows(run: str) -> bool:
            plain = _unescaped(run)
            found = (trace for trace in traces if trace in run or trace in plain)
            # A short one inside a longer word is chance.
            return any(len(t) >= _SHORTEST_IN_WORDS or t not in self.spellings for t in found)

        return (
            _RUN.sub(lambda run: label if shows(run[0]) else run[0], text) if shows(text) else text
        )


class Secrets:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._secrets: dict[str, _Secret] = {}
        self.remember(list(secrets))

    def remember(self, secret: Any, *, sure: bool = True, label: str = REMOVED) -> None:
        """Note every string in `secret`. Not `sure` is what only may be one, as any header may."""
        if isinstance(secret, Mapping):
            secret = list(secret.values())
        if isinstance(secret, list | tuple):
            for part in secret:
                self.remember(part, sure=sure, label=label)
        elif isinstance(secret, str):
            secret = secret.strip().encode(errors="replace").decode()
            # "Token abc" comes back without its first word, and "a=1; b=2" as one value.
            signed = _SCHEME.fullmatch(secret)
            for value in {secret, unquote(secret), signed[1] if signed else secret}:
                self._add(value, sure, label)
            if signed and secret.lower().startswith("basic "):
                with suppress(ValueError):
                    self._add(b64decode(signed[1]).decode().partition(":")[2], True, label)
            for value in re.findall(r"(?:^|[;, ])[\w.-]+=\"?([^;,\s\"=][^;,\s\"]*)", secret):
                self._add(value, False, label)

    def _add(self, value: str, sure: bool, label: str) -> None:
        in_words = is_phrase(value) if sure else is_joined_words(value)
        shortest = _SHORTEST if sure and not in_words else _SHORTEST_IN_WORDS
        if len(value) < shortest or value in _PLACEHOLDERS or (not sure and is_phrase(value)):
            return
        known = self._secrets.get(value)
        if not known or (not known.is_key and not in_words):
            # A new dictionary, since another thread may be reading this one. Longest first.
            secrets = self._secrets | {value: _Secret(value, label, not in_words)}
            self._secrets = dict(sorted(secrets.items(), key=lambda item: -len(item[0])))

    def __bool__(self) -> bool:
        return bool(self._secrets)

    def without_any(self, text: str) -> str:
        for secret in self._secrets.values():
            text = secret.replaced(text, secret.label, secret.pieces)
        return text

    def keys_in(self, text: str) -> list[_Secret]:
        if _ESCAPED.search(text):
            text = f"{text} {_unescaped(text)}"
        keys = self._secrets.values()
        return [one for one in keys if one.is_key and any(map(text.__contains__, one.traces))]

    def without_keys(self, value: Any, is_public: Callable[[str], bool] = lambda key: False) -> Any:
        """JSON without the secrets that cannot be ordinary text, and that are not public anyway."""
        if isinstance(value, dict):
            return dict(self.without_keys(item, is_public) for item in value.items())
        if isinstance(value, list | tuple):
            return [self.without_keys(item, is_public) for item in value]
        if not isinstance(value, str):
            return value
        for secret in self.keys_in(value):
            if not is_public(secret.value):
                value = secret.replaced(value, REMOVED, secret.pieces)
        return value


KNOWN = Secrets()
"""Those of the whole process, since one role's server or code can repeat another's key."""


def _in_base64(data: bytes) -> Iterator[str]:
    """The characters that do not depend on its neighbours, at each of the three alignments."""
    for before in range(3):
        yield b64encode(bytes(before) + data).decode()[
            (0, 2, 3)[before] : (before + len(data)) * 4 // 3
        ]


def _unescaped(text: str) -> str:
    """Without the escapes of URLs, JSON and HTML, and the zeros of UTF-16 read as UTF-8."""
    for _ in range(_LAYERS):
        if not _ESCAPED.search(text):
            break
        text = _BACKSLASHED.sub(lambda escape: escape[2] or chr(int(escape[1], 16)), text)
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), unquote(text)).replace("\0", "")
    return text
