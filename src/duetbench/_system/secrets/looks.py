"""What secrets look like, and what they are called."""

import re
from collections.abc import Iterator

_SECRET_NAME = re.compile(
    r"(?:secret|passw|passphrase|authorization|credential|cookie|api.?key|access.?key)(?!.*_env$)"
    r"|(?<!cache_)key$|(?<![eb]os_)(?<!pad_)(?<!per_)token$|auth$|jwt$|bearer$|signature$"
    r"|(?:^|[\W_])(?:pass|pwd|pat|sas|sig|hmac|assertion)$",
    re.IGNORECASE,
)
_PASSWORD_NAME = re.compile(r"(?:secret|passw(?:or)?d|passphrase|pwd|api.?key)$", re.IGNORECASE)
_WORD = r"(?:[A-Z]?[a-z]{1,15}|[A-Z]{1,15}|\d{1,11})"
_PHRASE = re.compile(rf"{_WORD}(?:[ ,]+{_WORD})*|[\d .,:/+-]{{1,11}}")
_JOINED_WORDS = re.compile(rf"[\W_]*+(?:{_WORD}(?:[\W_]++|\Z))*+")
_NAME_PART = re.compile(r"(?:[a-z]{2,15}+|[A-Z][a-z]{1,15}+)*+[A-Z]{0,15}|\d{1,11}")

_LOGIN = re.compile(r"://[^\s/:@]{0,99}:(?!\d+/)([^\s\"<]{1,200})@|://([^\s/:@<]{16,999})@")
_NAME = re.compile(r"""(?<![\w.-])([\w.-]{3,60}+)(\\?["']? ?[=:] ?(?:b?\\?["'])?)""")
_VALUE = re.compile(r"""[^\s"'\\&;,<>(){}\[\]]{4,}""")
_AFTER_A_SCHEME = re.compile(r"\b(?i:bearer|basic) ([\w.~+/=-]{8,})")
_ISSUED = re.compile(
    r"\b((?:sk-|gsk_|xai-|hf_|gh[pousr]_|github_pat_|xox[a-z]-|[sr]k_live_|AIza|AKIA|ya29\.|eyJ)"
    r"[\w-]{16,}(?:\.[\w-]+)*)"
)
_PRIVATE_KEY = re.compile(r"PRIVATE KEY-----([\w\s\\+/=]{40,})")


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def is_phrase(text: str) -> bool:
    """Whether anyone might write it: a few words, an amount or a date."""
    return bool(_PHRASE.fullmatch(text))


def is_joined_words(text: str) -> bool:
    """Such as "application/json" and "eu-west-1"."""
    return bool(_JOINED_WORDS.fullmatch(text))


def is_random(text: str) -> bool:
    """Whether a long part is no word, name or number. "Llama-3.1-8B" and "DeepInfra" have none."""
    return not all(map(_NAME_PART.fullmatch, re.findall(r"[A-Za-z0-9]{7,}", text)))


def secrets_in(text: str) -> list[str]:
    return [text[start:end] for start, end in places_of_secrets(text)]


def places_of_secrets(text: str) -> Iterator[tuple[int, int]]:
    """Where a text shows a secret by its form, or by what stands before it."""
    for login in _LOGIN.finditer(text):
        yield login.span(login.lastindex or 0)
    for pattern in (_AFTER_A_SCHEME, _ISSUED, _PRIVATE_KEY):
        yield from (found.span(1) for found in pattern.finditer(text) if is_random(found[1]))
    seen = 0
    for named in _NAME.finditer(text):
        name, between = named.groups()
        if named.start() < seen or not is_secret_name(name):
            continue
        if value := _VALUE.match(text, named.end()):
            seen = value.end()
            # In "password: expired" and "key='AB12CD34'", the value is no secret.
            in_query = text[named.start() - 1 : named.start()] in ("?", "&")
            is_password = _PASSWORD_NAME.search(name) and between.strip() != ":"
            is_long = len(value[0]) >= (16 if name.lower() == "key" else 7)
            if in_query or is_password or (is_long and is_random(value[0])):
                yield value.span()
