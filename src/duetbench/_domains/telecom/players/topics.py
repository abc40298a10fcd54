"""The many names that people have for the parts of a phone."""

import re

_NAMES = {
    "airplane": r"(?:air ?plane|aeroplane|flight)(?: mode)?",
    "saver": r"data[ -]sav(?:er|ing)(?: mode)?|low data mode|data restrictions?",
    "roaming": r"(?:data )?roaming",
    "wifi_calling": r"wi[ -]?fi call(?:ing|s)",
    "wifi": r"wi[ -]?fi",
    "vpn": r"v\.? ?p\.? ?n|virtual private network",
    "mode": r"network (?:mode|preferences?)|preferred (?:network|mode)(?: type| mode)?",
    "mmsc": r"mmsc",
    "apn": r"a\.? ?p\.? ?ns?|access point(?: names?)?",
    "sim": r"sim(?: card| tray)?",
    "permissions": r"permissions?",
    "apps": r"installed apps|apps (?:are )?installed",
    "speed": r"speed ?test|speeds?|internet|brows(?:e|ing)|web ?(?:site|page)",
    "mms": r"mms|(?:picture|photo|multimedia) messag\w+|(?:a |the )?(?:picture|photo)s?",
    "data": r"(?:mobile|cellular|cell) data|data(?= (?:is |back |switch |toggle )*(?:on|off"
    r"|enabled|disabled)\b)|(?:(?<=on )|(?<=off )|(?<=enable ))data\b(?! (?:plan|usage|limit))",
    "network": r"network (?:status|settings|connection|type|page)|connection status",
    "signal": r"status bar|signal|bars|top of (?:your|the) (?:phone's |phone )?screen|service",
    "request": r"payments?(?: requests?)?|bill",
}
TOPIC = re.compile(rf"\b(?:{'|'.join(f'(?P<{name}>{words})' for name, words in _NAMES.items())})\b")
"""Matches in lower-case text. `lastgroup` names the topic."""
TOP_UP = re.compile(
    r"refuel|top[ -]?up|\badd\w* (?:\S+ ){0,4}(?:data|gb|gig)|\d ?gb|gigabyte"
    r"|how (?:much (?:\w+ )?data|many gb)"
)


def topics(text: str) -> list[str]:
    return [str(match.lastgroup) for match in TOPIC.finditer(text)]


def mode_named(text: str) -> str | None:
    """The network mode that a text names. Several generations together mean the automatic one."""
    generations = re.findall(r"(?<![\d.])([2345]) ?g(?![a-z])", text)
    if only := re.match(r"[^\d]*([234]) ?g[\W_]+only", text):
        return f"{only[1]}g_only"
    if len(set(generations)) > 1 or "5" in generations or re.search(r"\bauto|4g prefer", text):
        return "4g_5g_preferred"
    return f"{generations[0]}g_only" if generations else None


def gigabytes(text: str) -> list[float]:
    words = {"half a": 0.5, "one": 1.0, "two": 2.0}
    found = re.findall(r"\b(\d+(?:\.\d+)?|half a|one|two)[ -]?(?:gb|gig)", text.lower())
    return [words.get(amount) or float(amount) for amount in found]
