"""Turns prose addressed to the customer ("your order") into their own words ("my order")."""

import re
from functools import lru_cache

from duetbench._tasks.generation.errands.errand import Words

_OWN = {
    "you are": "I am",
    "you were": "I was",
    "you're": "I'm",
    "are you": "am I",
    "were you": "was I",
    "yourself": "myself",
    "yours": "mine",
    "your": "my",
    "you": "I",
}
_TAKES_OBJECT = (
    "to for with from of at by about on owes? owed tells? told gives? gave given sends? sent "
    "asks? asked costs? charges? charged promised assured lets? suits? reach(?:e[sd])? gets? "
    "leaves? left made makes? refunds? pays? saves? helps? puts? offered shows? showed keeps? kept "
    "offers? quotes? quoted earns? earned disappoints?"
)
_NOT_A_NOUN = r"(?<!\bthe )(?<!\ban )(?<!\ba )"  # As it is in "the refund you asked for".
_NOT_A_SUBJECT = r"(?!'| (?:are|were|can|could|would|will|have|had)\b)"
_SECOND_PERSON = re.compile(
    rf"(?i)\b{_NOT_A_NOUN}({_TAKES_OBJECT.replace(' ', '|')}) you\b{_NOT_A_SUBJECT}"
    rf"|\b(?:{'|'.join(_OWN)})\b"
)


def to_you(words: Words) -> str:
    return words if isinstance(words, str) else words[0]


@lru_cache(maxsize=1024)
def by_me(words: Words) -> str:
    return _SECOND_PERSON.sub(_swap, words) if isinstance(words, str) else words[1]


def _swap(match: re.Match[str]) -> str:
    if match[1]:
        return f"{match[1]} me"
    own = _OWN[match[0].lower()]
    return own[0].upper() + own[1:] if match[0][0].isupper() else own


def joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
