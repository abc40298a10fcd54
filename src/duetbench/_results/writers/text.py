"""Small pieces of terminal output."""

import re
from collections.abc import Iterable, Mapping

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from duetbench._core.usage import Usage
from duetbench._grading.verdict import Verdict

VERDICTS: Mapping[Verdict, str] = {1: "pass", 0: "fail", None: "ungraded"}
_CONTROL = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def plain(text: str, style: str = "", limit: int | None = None) -> Text:
    """Text from a model or a file, which must act neither as markup nor as a terminal command."""
    if limit and len(text) > limit:
        text = text[: limit - 3] + "..."
    return Text(inert(text), style)


def inert(text: str) -> str:
    """With control characters spelt out, which neither a terminal nor XML could be given."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def percent(share: float) -> str:
    """Only a perfect score reads 100%."""
    return f"{min(share, 0.999) if share < 1 - 1e-9 else 1:.1%}"


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def span(interval: tuple[float, float]) -> str:
    return " to ".join(map(percent, interval))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def grid(*columns: str) -> Table:
    """A table of figures, each row with its name on the left."""
    table = Table(box=None, pad_edge=False, header_style="bold")
    for index, column in enumerate(columns):
        table.add_column(plain(column), justify="right" if index else "left", overflow="fold")
    return table


def spaced(blocks: Iterable[RenderableType]) -> RenderableType:
    return Group(*(part for block in blocks for part in (block, Text())))


def dollars(usage: Usage) -> str:
    amount = f"${usage.dollars:,.{2 if usage.dollars >= 0.1 or not usage.dollars else 4}f}"
    if usage.cost is None:
        return f"{amount} + unknown" if usage.dollars else "unknown"
    return amount
