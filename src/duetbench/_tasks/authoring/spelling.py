"""Numbers and dates as people write them.

A text is read under every convention that it fits: 01/02/2024 both day-first and month-first. A
`Spelling` says which conventions are allowed, and refuses a text whose readings still differ.
"""

import datetime as dt
import re
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import lru_cache
from typing import Any

from duetbench._tasks.authoring.nodes import Node, distinct

_DAYS = {"day-first": "%d %m {}", "month-first": "%m %d {}", "year-first": "{} %m %d"}
CONVENTIONS = {"decimal": (".", ","), "dates": tuple(_DAYS)}
CURRENCY = re.compile(
    r"(?:US|CA|AU|NZ|[ACR])?\$|[€£¥₹₩₽₺₪]|(?:(?<=[\d ])|^(?=\w+ ))"
    r"(?:USD|EUR|GBP|CHF|CAD|AUD|NZD|JPY|CNY|INR|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|kr\.?|zł)(?![^\W\d])"
)
_PLAIN = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?")
_CLOCK = re.compile(
    r"(?i)(?:^|T|,? +(?:at )?)(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?) ?([ap]m)?"
    r" ?(?:(Z|UTC|GMT)|([+-]\d\d(?::?\d\d)?))?$"
)
_NUMERIC_DAY = re.compile(r"\d\d?([-/.]) ?\d\d?\1 ?\d{4}|\d\d?([-/])\d\d?\2\d\d|(\d\d\.){2}\d\d")
# Quick tests, which spare most text the slow ones.
_THREE_PARTS = re.compile(r"\w[-/., ]+\w+[-/., ]+\d")
_NO_NUMBER = re.compile(r"[@:/]|[^\W\d]{4}")
_LONGEST = 48
_YEARS_AHEAD = 30
"""A two-digit year that would be further ahead than this is taken to be of the past century."""


@dataclass(frozen=True)
class Spelling:
    today: dt.date = dt.date(2025, 1, 1)
    allowed: Mapping[str, tuple[str, ...]] = field(default_factory=CONVENTIONS.copy)
    """By setting, its declared value, or else all that nothing has ruled out."""
    zone: dt.tzinfo | None = None
    latest: dt.date | None = None
    """The last day that a date with a two-digit year can be."""
    found: dict[str, Any] = field(default_factory=dict)
    """Shared by all of a domain's files: by setting, what fits every value read so far."""

    def of_column(self, nodes: Iterable[Node]) -> "Spelling":
        """Without the conventions that the column rules out, as 31/01/2024 does month-first."""
        allowed, texts = dict(self.allowed), distinct(nodes).items()
        numbers = (numbers_in(t, node.localised) for t, node in texts if "." in t or "," in t)
        moments = (moments_in(text) for text, _ in texts if _NUMERIC_DAY.match(text))
        for name, column in ("decimal", numbers), ("dates", moments):
            for readings in column:
                allowed[name] = tuple(c for c in allowed[name] if c in readings) or allowed[name]
                if len(allowed[name]) == 1:
                    break
        return replace(self, allowed=allowed)

    def number(self, node: Node, what: str) -> Decimal:
        text = node.text(what)
        if not (readings := numbers_in(text, node.localised)):
            raise node.error(f"{what} is {node}, which is not a number.")
        usual = "." if re.fullmatch(r"[-(]?[$£]\d+,\d{3}\)?", text) else None
        return readings[self._choose("decimal", readings, usual, node, what)]

    def moment(self, node: Node, what: str) -> dt.datetime:
        """Without a zone, so that it can be compared with `db.now`."""
        text = node.text(what)
        if not (readings := moments_in(text) or counted_moments(text)):
            raise node.error(f"{what} is {node}, which is not a date. Write it as YYYY-MM-DD.")
        usual = "day-first" if re.match(r"\d+\. ?\d+\. ?\d{4}", text) else None
        moment = readings[self._choose("dates", readings, usual, node, what)]
        if not text[:4].isdigit() and not re.search(r"\d{4}", _CLOCK.sub("", text)):
            moment = self._in_its_century(moment, node, what)
        if moment.tzinfo and self.zone:
            moment = moment.astimezone(self.zone)
        elif moment.tzinfo and self.found.setdefault("zone", moment.tzinfo) != moment.tzinfo:
            raise node.error(
                f"{what} is {node}, and other times are in {self.found['zone']}. Give Domain the "
                'zone that `today` is in, as in timezone="Europe/Berlin".'
            )
        return moment.replace(tzinfo=None)

    def _choose(
        self, setting: str, readings: Mapping[str, Any], usual: str | None, node: Node, what: str
    ) -> str:
        if len(readings) == len(CONVENTIONS[setting]) and len({*readings.values()}) == 1:
            return next(iter(readings))
        if not (fitting := [name for name in self.allowed[setting] if name in readings]):
            raise node.error(
                f'{what} is {node}, which does not fit {setting}="{self.allowed[setting][0]}", as '
                "Domain or the rest of the column has it. Correct it."
            )
        chosen = usual if usual in fitting else fitting[0]
        if chosen != usual and len({readings[name] for name in fitting}) > 1:
            choices = (f'{_said(readings[name])} ({setting}="{name}")' for name in fitting)
            raise node.error(
                f"{what} is {node}, which may be {' or '.join(choices)}. Give Domain the one that "
                "is meant."
            )
        alike = {name for name, reading in readings.items() if reading == readings[chosen]}
        self.found[setting] = self.found.get(setting, alike) & alike
        return str(chosen)

    def _in_its_century(self, moment: dt.datetime, node: Node, what: str) -> dt.datetime:
        last = self.latest or dt.date(self.today.year + _YEARS_AHEAD, 12, 31)
        year = last.year - (last.year - moment.year) % 100
        year -= 100 if (year, moment.month, moment.day) > (last.year, last.month, last.day) else 0
        if not self.latest and year > self.today.year + 1:
            raise node.error(
                f"{what} is {node}, which may be in {year - 100} or {year}. Write the year in "
                "full, or give Domain the last year that two digits can mean: "
                f"latest_year={self.today.year} or latest_year={year}."
            )
        with suppress(ValueError):
            return moment.replace(year=year)
        raise node.error(f"{what} is {node}, but {year} has no such day.")


@lru_cache(maxsize=1 << 17)
def numbers_in(text: str, localised: bool = True) -> Mapping[str, Decimal]:
    """The readings by decimal mark."""
    if len(text) > _LONGEST or _NO_NUMBER.search(text):
        return {}
    if _PLAIN.fullmatch(text):
        if not localised or "." not in text:
            return dict.fromkeys(".,", Decimal(text))
        if text[-4:-3] != ".":  # With three digits after it, the point may mark thousands.
            return {".": Decimal(text)}
    text = CURRENCY.sub("", unicodedata.normalize("NFKC", text).replace("−", "-"), count=1).strip()
    if owed := re.fullmatch(r"\((.+)\)|(.*\d)-|-(.+)", text):
        text = "-" + (owed[1] or owed[2] or owed[3]).strip()
    readings = {}
    for mark, other in ".,", ",.":
        groups = rf"^[+-]?[1-9]\d{{0,2}}(?:(?:,\d\d)+(?=,))?([{other} '’])\d{{3}}(?:\1\d{{3}})*\b"
        plain = re.sub(groups, lambda digits: re.sub("[., '’]", "", digits[0]), text)
        if other not in plain and _PLAIN.fullmatch(plain := plain.replace(mark, ".")):
            readings[mark] = Decimal(plain)
    return readings


@lru_cache(maxsize=1 << 17)
def moments_in(text: str) -> Mapping[str, dt.datetime]:
    """The readings by order. The century of a two-digit year is not settled yet."""
    if len(text) > _LONGEST or not _THREE_PARTS.search(text):
        return {}
    clock = _CLOCK.search(text)
    if (time := time_in(clock[0]) if clock else dt.time()) is None:
        return {}
    days = _days(text[: clock.start()] if clock else text)
    return {order: dt.datetime.combine(day, time) for order, day in days.items()}


def time_in(text: str) -> dt.time | None:
    with suppress(ValueError):
        if clock := _CLOCK.fullmatch(text):
            hour, rest, half, utc, offset = clock.groups("")
            hours = int(hour) % 12 + (12 if half.lower() == "pm" else 0) if half else int(hour)
            return dt.time.fromisoformat(f"{hours:02}{rest}{'Z' if utc else offset}")
    return None


def counted_moments(text: str) -> Mapping[str, dt.datetime]:
    """20240131, or Excel's count of days. Only a declared type says that one is a date."""
    if re.fullmatch(r"[1-6]\d{4}(?:[.,]\d{1,20})?", text):
        since = dt.timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
        return dict.fromkeys(_DAYS, dt.datetime(1899, 12, 30) + since)
    parts = re.fullmatch(r"((?:19|20)\d\d)(\d\d)(\d\d)", text)
    return moments_in("-".join(parts.groups())) if parts else {}


@lru_cache(maxsize=1 << 15)
def _days(text: str) -> dict[str, dt.date]:
    text = re.sub(r"^(mon|tue|wed|thu|fri|sat|sun)\w*|(?<=\d)(st|nd|rd|th)\b", "", text.lower())
    words = re.findall(r"[^\s,./-]+", re.sub(r"\bsept\b", "sep", text))
    if len(words) != 3:
        return {}
    if re.fullmatch(r"\d{4}([-/.])\d\d?\1\d\d?", text):
        forms = dict.fromkeys(_DAYS, "%Y %m %d")
    elif _NUMERIC_DAY.fullmatch(text):
        forms = _DAYS
    else:
        month = "%b" if max(map(len, words[:2])) == 3 else "%B"
        forms = dict.fromkeys(
            _DAYS, f"%d {month} {{}}" if words[0].isdigit() else f"{month} %d {{}}"
        )
    days, year = {}, "%Y" if len(words[2]) == 4 else "%y"
    for order, form in forms.items():
        with suppress(ValueError):
            days[order] = dt.datetime.strptime(" ".join(words), form.format(year)).date()
    return days


def _said(reading: Decimal | dt.datetime) -> str:
    return f"{reading.normalize():f}" if isinstance(reading, Decimal) else f"{reading:%Y-%m-%d}"
