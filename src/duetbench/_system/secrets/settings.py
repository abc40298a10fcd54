"""Settings as they are saved. What is removed from them is remembered, in case it comes back."""

import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from duetbench._system.secrets.known import KNOWN, REMOVED
from duetbench._system.secrets.looks import is_random, is_secret_name, secrets_in

_PUBLIC_QUERY = "api-version"
_NAMES_OF_THINGS = re.compile(r"(?:^|_)(?:models?|provider|project|region|name|voice|pattern)$")


def public_settings(value: Any, name: str = "") -> Any:
    """A copy of the JSON `value`, which stands under the key `name`, that is safe to save."""
    if name.lower().endswith("headers") and isinstance(value, Mapping):
        return {header: _removed(content, header) for header, content in value.items()}
    if is_secret_name(name) and not isinstance(value, bool):
        return _removed(value, name)
    if isinstance(value, Mapping):
        return {key: public_settings(item, str(key)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [public_settings(item, name) for item in value]
    if not isinstance(value, str):
        return value
    if re.match(r"[\w+]+://", value):
        return public_url(value)
    if evident := secrets_in(value):
        KNOWN.remember(evident)
        return _stand_in(value)
    if _NAMES_OF_THINGS.search(name):
        return value
    # No list of names is complete, so a random value under any name is taken for a secret too.
    if " " not in value and is_random(value):
        KNOWN.remember(value, sure=False)
        return _stand_in(value)
    return value if KNOWN.without_keys(value) == value else _stand_in(value)


def public_url(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        return _removed(url)
    login, _, host = parts.netloc.rpartition("@")
    KNOWN.remember(parts.password or parts.username)
    KNOWN.remember(unquote(login), sure=False)  # It is sent as one, in base64.
    query = []
    for pair in filter(None, parts.query.split("&")):
        name, equals, value = pair.partition("=")
        if not equals:
            query.append(_removed(pair))
        else:
            query.append(pair if name == _PUBLIC_QUERY else f"{name}={_removed(value, name)}")
    KNOWN.remember(secrets_in(parts.path))
    path = KNOWN.without_keys(parts.path)
    return parts._replace(netloc=host, path=path, query="&".join(query), fragment="").geturl()


def _removed(value: Any, name: str = "") -> str:
    with suppress(ValueError, TypeError):  # A cloud's credentials are a whole file of JSON.
        if isinstance(fields := json.loads(value), dict):
            public_settings(fields)
            return REMOVED
    KNOWN.remember(value, sure=is_secret_name(name) and isinstance(value, str))
    return REMOVED


def _stand_in(value: str) -> str:
    """It may be no secret but a setting, so a few digits of a hash show when it has changed."""
    return f"<removed {hashlib.sha256(value.encode(errors='replace')).hexdigest()[:4]}>"
