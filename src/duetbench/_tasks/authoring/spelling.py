"""Numbers and dates as people write them.

A text is read under every convention that it fits: 01/02/2024 both day-first and month-first. If
these readings differ, the text is ambiguous, and a `Spelling` has to say which convention holds.
"""

import datetime as dt
import re
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from typing import TypeVar

from duetbench._tasks.authoring.nodes import Node

T = TypeVar("T")

DECIMAL_MARKS = (".", ",")
DATE_ORDERS = ("day-first", "month-first")
YES_NO = dict.fromkeys(("yes", "y", "true"), True) | dict.fromkeys(("no", "n", "false"), False)

_CURRENCY = re.compile(
    r"(?:US|CA|AU|NZ|[ACR])?\$|[€£¥₹₩₽₺₪]|(?:(?<=[\d ])|^(?=\w+ ))"
    r"(?:USD|EUR|GBP|CHF|CAD|AUD|NZD|JPY|CNY|INR|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|kr\.?|zł)(?![^\W\d])"
)
_PLAIN = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,2})?")
_MONTHS = "january february march april may june july august september october november december"
_TIME = re.compile(
    r"(?i)(?:^|T|,? +(?:at )?)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?([ap]m)?"
    r" ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?$"
)
_EXCEL_EPOCH = dt.datetime(1899, 12, 30)
_LONGEST = 48


@dataclass(frozen=True)
class Spelling:
    """The conventions that settle an ambiguous value, where they are known."""

    decimal: str | None = None
    dates: str | None = None
    year: int = 2025
    """The domain's current year. A two-digit year is read as at most 20 years after it."""
    quotes_are_text: bool = True
    """Whether a quoted "12" is text. False for a file that quotes all its numbers."""

    def learnt(self, columns: Iterable[Iterable[Node]]) -> "Spelling":
        """With the conventions that these columns prove, as 31/01/2024 and 12,5 do."""
        marks, orders = set[str](), set[str]()
        for column in columns:
            texts = {(n.value, n.style == "bare") for n in column if isinstance(n.value, str)}
            texts = {(text, bare) for text, bare in texts if re.search(r"\d", text)}
            marks |= _proven(numbers_in(text, bare) for text, bare in texts)
            orders |= _proven(moments_in(text, self.year) for text, _ in texts)
        return replace(self, decimal=_sole(marks, self.decimal), dates=_sole(orders, self.dates))

    def number(self, node: Node, what: str) -> Decimal:
        readings = numbers_in(node.text(what), node.style == "bare")
        if not readings:
            raise node.error(f"{what} is {node}, which is not a number.")
        if (number := _settled(readings, self.decimal)) is None:
            point, comma = (f"{readings[mark].normalize():f}" for mark in DECIMAL_MARKS)
            raise node.error(
                f"{what} is {node}, which may be {point} or {comma}. "
                'Give Domain decimal="." for the first, or decimal="," for the second.'
            )
        return number

    def moment(self, node: Node, what: str) -> dt.datetime:
        text = node.text(what)
        readings = moments_in(text, self.year)
        if not readings:
            if counted := counted_moment(text):
                return counted
            raise node.error(f"{what} is {node}, which is not a date. Write it as YYYY-MM-DD.")
        if (moment := _settled(readings, self.dates)) is None:
            day, month = (f"{readings[order]:%d %B %Y}".lstrip("0") for order in DATE_ORDERS)
            raise node.error(
                f"{what} is {node}, which may be {day} or {month}. Write it as YYYY-MM-DD, or give "
                'Domain dates="day-first" or dates="month-first".'
            )
        return moment


def currency_in(text: str) -> str | None:
    return sign[0] if (sign := _CURRENCY.search(text)) else None


@lru_cache(maxsize=1 << 17)
def numbers_in(text: str, bare: bool = False) -> Mapping[str, Decimal]:
    """The readings by decimal mark."""
    if len(text) > _LONGEST:
        return {}
    if bare and _PLAIN.fullmatch(text):
        return dict.fromkeys(DECIMAL_MARKS, Decimal(text))
    text = unicodedata.normalize("NFKC", text).replace("−", "-")
    english = re.match(r"[-(]?[$£]\d{1,3},\d{3}\)?$", text)
    text = _CURRENCY.sub("", text, count=1).strip()
    if owed := re.fullmatch(r"\((.+)\)|(.*\d)-|-(.+)", text):
        text = "-" + (owed[1] or owed[2] or owed[3]).strip()
    readings = {}
    for mark in "." if english else DECIMAL_MARKS:
        other = "," if mark == "." else "."
        grouped = re.match(
            rf"[+-]?[1-9]\d{{0,2}}(?:(?:,\d\d)+(?=,))?([{other} '’])\d{{3}}(?:\1\d{{3}})*(?!\d)",
            text,
        )
        plain = re.sub(r"[., '’]", "", grouped[0]) + text[grouped.end() :] if grouped else text
        if other not in plain and _PLAIN.fullmatch(plain := plain.replace(mark, ".")):
            readings[mark] = Decimal(plain)
    return readings


@lru_cache(maxsize=1 << 17)
def moments_in(text: str, this_year: int) -> Mapping[str, dt.datetime]:
    """The readings by the order of day and month. A time with a zone is turned into UTC."""
    if len(text) > _LONGEST:
        return {}
    clock = _TIME.search(text)
    readings = {}
    for order, (year, month, day) in _days(text[: clock.start()] if clock else text).items():
        with suppress(ValueError, OverflowError):
            full = (
                int(year) if len(year) == 4 else this_year + 20 - (this_year + 20 - int(year)) % 100
            )
            midnight = dt.datetime(full, int(month), int(day))
            readings[order] = midnight + _since_midnight(clock) if clock else midnight
    return readings


def time_in(text: str) -> dt.time | None:
    with suppress(ValueError):
        if (clock := _TIME.fullmatch(text)) and not clock[6]:
            return (_EXCEL_EPOCH + _since_midnight(clock)).time()
    return None


def counted_moment(text: str) -> dt.datetime | None:
    """20240131, or Excel's count of days. Only a column's name or type says that one is a date."""
    with suppress(ValueError):
        if re.fullmatch(r"(?:19|20)\d{6}", text):
            return dt.datetime.strptime(text, "%Y%m%d")
    if re.fullmatch(r"[1-6]\d{4}(?:[.,]\d{1,20})?", text):
        return _EXCEL_EPOCH + dt.timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
    return None


def _days(text: str) -> dict[str, tuple[str, str, str]]:
    if match := re.fullmatch(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)", text):
        return dict.fromkeys(DATE_ORDERS, (match[1], match[3], match[4]))
    if match := re.fullmatch(r"(\d\d?)([-/])(\d\d?)\2(\d{4}|\d\d)", text):
        first, _, second, year = match.groups()
        return {"day-first": (year, second, first), "month-first": (year, first, second)}
    if match := re.fullmatch(r"(\d\d?)\. ?(\d\d?)\. ?(\d{4})", text) or re.fullmatch(
        r"(\d\d)\.(\d\d)\.(\d\d)", text
    ):
        return dict.fromkeys(DATE_ORDERS, (match[3], match[2], match[1]))
    words = re.sub(
        r"^(?:mon|tue|wed|thu|fri|sat|sun)\w*|(?<=\d)(?:st|nd|rd|th)\b", "", text.lower()
    )
    match re.findall(r"[^\s,./-]+", words):
        case [first, second, year] if re.fullmatch(r"\d{4}|\d\d", year):
            day, name = (first, second) if first.isdigit() else (second, first)
            for number, month in enumerate(_MONTHS.split(), 1):
                if len(name) >= 3 and month.startswith(name):
                    return dict.fromkeys(DATE_ORDERS, (year, str(number), day))
    return {}


def _since_midnight(clock: re.Match[str]) -> dt.timedelta:
    hour, minute, second = (int(part or 0) for part in clock.group(1, 2, 3))
    dt.time(hour, minute, second)  # Refuses 25:61.
    if clock[5]:
        hour = hour % 12 + (12 if clock[5].lower() == "pm" else 0)
    if zone := re.fullmatch(r"([+-])(\d\d):?(\d\d)?", clock[6] or ""):
        minute -= int(f"{zone[1]}1") * (60 * int(zone[2]) + int(zone[3] or 0))
    return dt.timedelta(hours=hour, minutes=minute, seconds=second + float(f"0.{clock[4] or 0}"))


def _proven(values: Iterable[Mapping[str, object]]) -> set[str]:
    """The conventions that some value needs. A column with other text in it proves nothing."""
    needed = set[str]()
    for readings in values:
        if not readings:
            return set()
        if len(readings) == 1:
            needed.update(readings)
    return needed


def _sole(proven: set[str], otherwise: str | None) -> str | None:
    return next(iter(proven)) if len(proven) == 1 else otherwise


def _settled(readings: Mapping[str, T], convention: str | None) -> T | None:
    first, *others = readings.values()
    return first if all(other == first for other in others) else readings.get(convention or "")
