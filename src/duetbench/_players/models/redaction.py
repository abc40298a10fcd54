"""Keeps secrets out of saved settings and error messages."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote, urlsplit

from duetbench._core.text import encodable

REMOVED = "<removed>"

_SECRET_NAME = re.compile(
    r"secret|passw|authorization|credential|cookie|api.?key|access.?key"
    r"|(?<!cache_)key$|(?<![eb]os_)(?<!pad_)(?<!per_)token$|auth$",
    re.IGNORECASE,
)
_PUBLIC_QUERY = "api-version"
# Shorter values are placeholders, and replacing them would garble ordinary words.
_SHORTEST_SECRET = 4
_QUOTED_CHARACTERS = 300


class Redactor:
    """Removes secrets by name or position, and remembers them to find them in free text."""

    def __init__(self) -> None:
        self._secrets: set[str] = set()

    def remember(self, secret: Any) -> str:
        """Note every string in `secret`, and return what stands in its place."""
        if isinstance(secret, Mapping):
            self.remember(list(secret.values()))
        elif isinstance(secret, list | tuple):
            for part in secret:
                self.remember(part)
        elif isinstance(secret, str):
            forms = {secret, unquote(secret), secret.removeprefix("Bearer ")}
            self._secrets |= {form for form in forms if len(form) >= _SHORTEST_SECRET}
        return REMOVED

    def text(self, text: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, REMOVED)
        return text

    def quoted(self, text: str) -> str:
        """A server's words, as one short line that is fit for a message."""
        words = " ".join(self.text(text).split())[:_QUOTED_CHARACTERS]
        return encodable(words)

    def url(self, url: str) -> str:
        try:
            parts = urlsplit(url)
        except ValueError:
            return self.remember(url)
        self.remember(parts.password or parts.username)
        query = []
        for pair in filter(None, parts.query.split("&")):
            name, equals, value = pair.partition("=")
            if not equals:
                query.append(self.remember(pair))
            else:
                query.append(pair if name == _PUBLIC_QUERY else f"{name}={self.remember(value)}")
        host = parts.netloc.rpartition("@")[2]
        return parts._replace(netloc=host, query="&".join(query), fragment="").geturl()

    def json(self, value: Any, name: str = "") -> Any:
        """A copy of `value`, which stands under the key `name`, that is safe to save."""
        if name.lower().endswith("headers") and isinstance(value, Mapping):
            return {header: self.remember(content) for header, content in value.items()}
        if _SECRET_NAME.search(name) and not isinstance(value, bool):
            return self.remember(value)
        if isinstance(value, Mapping):
            return {key: self.json(item, str(key)) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.json(item) for item in value]
        if isinstance(value, str) and re.match(r"\w+://", value):
            return self.url(value)
        return value
