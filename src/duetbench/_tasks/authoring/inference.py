"""The type of a column that nobody has declared, from its name and its values."""

import datetime as dt
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal
from types import GenericAlias
from typing import Annotated, Any

from pydantic import BeforeValidator, create_model

from duetbench._core.world.state import Row
from duetbench._tasks.authoring import names
from duetbench._tasks.authoring.nodes import Node
from duetbench._tasks.authoring.sheets import by_column
from duetbench._tasks.authoring.spelling import (
    YES_NO,
    Spelling,
    counted_moment,
    currency_in,
    moments_in,
    numbers_in,
)
from duetbench._tasks.authoring.values import not_given


def _as_text(value: Any) -> Any:
    return "" if value is None else str(value) if type(value) in (int, Decimal) else value


def _as_number(value: Any) -> Any:
    """25, 25.0 and "25" as one value. Rows are stored as JSON, which makes a Decimal text."""
    if isinstance(value, bool) or not re.fullmatch(r"-?(0|[1-9]\d{0,30})(\.\d+)?", str(value)):
        return value
    number = Decimal(str(value))
    return int(number) if number == number.to_integral_value() else number.normalize()


def _as_written(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d(T\S+)?", value):
        with suppress(ValueError):
            return (dt.datetime if "T" in value else dt.date).fromisoformat(value)
    return _as_number(value)


Text = Annotated[str, BeforeValidator(_as_text)]
"""The type of a text column. A missing value is "", and never None."""
Count = Annotated[int | Decimal, BeforeValidator(_as_number)]
"""The type of a column of whole numbers. A tool may still store a fraction in it."""
Untyped = Annotated[Any, BeforeValidator(_as_written)]
"""The type of a column with no values to infer from. It accepts anything."""

# Leading zeros, a phone number's plus, or more digits than anything that is counted.
_LABEL = re.compile(r"0\d[\d ]*|\+\d[\d ]{6,}|\d{12,}")


def infer(column: str, nodes: Sequence[Node], spelling: Spelling) -> Any:
    """`column` is the full name, as in `payments.amount`."""
    name = column.rpartition(".")[2]
    filled = [node for node in nodes if not node.blank]
    if any(isinstance(node.value, list | dict) for node in filled):
        return _structure(column, filled, spelling)
    if names.is_text(name):
        switches = filled and all(str(node.value).lower() in ("true", "false") for node in filled)
        return bool if switches else Text
    given = [node for node in filled if not not_given(node)]
    if not given:
        return Text if any(str(node.value).lower() == "none" for node in filled) else Untyped
    return _scalar(column, name, given, spelling)


def field_for(hint: Any, required: bool) -> tuple[Any, Any]:
    """A type and default for pydantic's `create_model`. A tool may empty any field."""
    if hint is Text:
        return hint, ... if required else ""
    return hint if hint is Untyped else hint | None, ... if required else None


def _scalar(column: str, name: str, nodes: Sequence[Node], spelling: Spelling) -> Any:
    first: dict[str, Node] = {}
    for node in nodes:
        first.setdefault(str(node.value), node)
    quoted = all(node.style == "quoted" for node in nodes)

    def holds(kind: str, fits: Callable[[str], object], named: bool = False) -> bool:
        """Whether all values fit. If only some do not, they are errors, and not a sign of text."""
        odd = {text for text in first if not fits(text)}
        strays = [node for node in nodes if node.value in odd]
        nearly = len(strays) < len(nodes) if named else 2 * len(strays) < len(nodes)
        if strays and nearly:
            raise strays[0].error(
                f"{column} is {strays[0]}, but its other values are {kind}. Correct it, or to "
                f'keep the column as text, give Domain types={{"{column}": str}}.'
            )
        return not strays

    def is_date(text: str) -> object:
        return moments_in(text, spelling.year) or (names.is_date(name) and counted_moment(text))

    if holds("yes or no", lambda text: text.lower() in YES_NO):
        both = len({YES_NO[text.lower()] for text in first}) == 2
        return bool if both or not quoted else Text
    if holds("dates", is_date, names.is_date(name)):
        timed = any(spelling.moment(node, column).time() != dt.time() for node in first.values())
        return dt.datetime if timed else dt.date
    if any(map(_LABEL.fullmatch, first)) and not names.is_money(name):
        return Text
    signs = {sign: node for text, node in first.items() if (sign := currency_in(text))}
    if quoted and spelling.quotes_are_text and not names.is_money(name) and not signs:
        return Text
    if not holds("numbers", lambda text: numbers_in(text, True), names.is_money(name)):
        return Text
    if len(signs) > 1:
        one, other, *_ = signs
        raise signs[other].error(
            f"{column} has amounts in both {one} and {other}. Give the currency a column of its "
            f'own, or to keep this one as text, give Domain types={{"{column}": str}}.'
        )
    numbers = (spelling.number(node, column) for node in first.values())
    whole = all(number == number.to_integral_value() for number in numbers)
    return Count if whole and not signs and not names.is_money(name) else Decimal


def _structure(column: str, nodes: Sequence[Node], spelling: Spelling) -> Any:
    if any(isinstance(node.value, list) for node in nodes):
        members = [member for node in nodes for member in node.members()]
        return GenericAlias(list, _member(column, members, spelling))
    records = [node.mapping(column) for node in nodes]
    keys = dict.fromkeys(key for record in records for key in record)
    if not keys or any(re.search(r"^\d|\d\d|[^\w -]", key) for key in keys):  # Ids, not names.
        members = [member for record in records for member in record.values()]
        return GenericAlias(dict, (str, _member(column, members, spelling)))
    fields: dict[str, Any] = {
        name: field_for(infer(f"{column}.{name}", members, spelling), required=False)
        for name, members in by_column(records, nodes).items()
    }
    return create_model(names.class_name(column.rpartition(".")[2]), __base__=Row, **fields)


def _member(column: str, members: Sequence[Node], spelling: Spelling) -> Any:
    return field_for(infer(column, members, spelling), required=False)[0]
