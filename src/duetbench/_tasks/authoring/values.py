"""Reading a node as the type of the field or parameter that it goes to."""

import datetime as dt
import re
from collections.abc import Callable, Mapping, Sequence, Set
from decimal import Decimal
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel

from duetbench._core.errors import InputError
from duetbench._tasks.authoring.nodes import Node
from duetbench._tasks.authoring.parsing import parse_json
from duetbench._tasks.authoring.spelling import YES_NO, Spelling, moments_in, numbers_in, time_in

_SWITCHES = YES_NO | {"on": True, "off": False, "1": True, "0": False}
_NOT_GIVEN = {"n/a", "na", "nan", "null", "none", "-", "–", "—", "\\n"}

Reader = Callable[[Node, str, Spelling], Any]


def read(node: Node, hint: Any, what: str, spelling: Spelling) -> Any:
    """The node's value as Python data, or None if it is blank. `what` names it in errors."""
    return _union_reader(hint)(node, what, spelling)


def read_column(nodes: Sequence[Node], hint: Any, what: str, spelling: Spelling) -> list[Any]:
    """`read` for each node, and only once for a text that is repeated."""
    read_one, known, values = _union_reader(hint), dict[object, Any](), []
    for node in nodes:
        key = (node.value, node.style) if isinstance(node.value, str | None) else id(node)
        if key not in known:
            known[key] = read_one(node, what, spelling)
        values.append(known[key])
    return values


def _union_reader(hint: Any) -> Reader:
    options = alternatives(hint)
    readers = [_reader(option) for option in options]
    takes_words = str in options or any(_choices(option) for option in options)

    def read_any(node: Node, what: str, spelling: Spelling) -> Any:
        if node.value is None or (not takes_words and Any not in options and not_given(node)):
            return None
        if node.value == "":
            return "" if str in options and node.style == "quoted" else None
        if str in options and node.style == "quoted":
            return node.value
        for attempt in readers[:-1]:
            try:
                return attempt(node, what, spelling)
            except InputError:
                continue
        return readers[-1](node, what, spelling)

    return read_any


def alternatives(hint: Any) -> list[Any]:
    """The types that a hint allows, less None. Text, which anything can be read as, comes last."""
    if get_origin(hint) is Annotated:
        return alternatives(get_args(hint)[0])
    if get_origin(hint) not in (Union, UnionType):
        return [hint]
    members = [m for arg in get_args(hint) if arg is not NoneType for m in alternatives(arg)]
    return sorted(members, key=lambda member: member is str)


def fields_of(model: type[BaseModel]) -> dict[str, Any]:
    """The types of a row's fields, by the names that they are stored under."""
    model.model_rebuild(raise_errors=False)
    return {info.alias or name: info.annotation for name, info in model.model_fields.items()}


def not_given(node: Node) -> bool:
    """Whether a value that is not text has been left out."""
    return node.blank or (isinstance(node.value, str) and node.value.lower() in _NOT_GIVEN)


def as_json(value: Any) -> Any:
    """What `read` gave, as a task stores it and a model would send it."""
    if isinstance(value, dict):
        return {key: as_json(member) for key, member in value.items()}
    if isinstance(value, list):
        return [as_json(member) for member in value]
    if isinstance(value, Decimal):
        if value == value.to_integral_value():
            return int(value)
        return float(value) if Decimal(repr(float(value))) == value else str(value)
    return value.isoformat() if isinstance(value, dt.date | dt.time) else value


def _reader(hint: Any) -> Reader:
    kind, inner = get_origin(hint) or hint, get_args(hint)
    if choices := _choices(hint):
        return lambda node, what, _: choices[
            node.pick(_switch_or_text(node, what, choices), choices, f"{what} cannot be")
        ]
    if kind in _SCALARS:
        return _SCALARS[kind]
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        return lambda node, what, spelling: _record(node, fields_of(kind), what, spelling)
    if isinstance(kind, type) and issubclass(kind, Mapping):
        return lambda node, what, spelling: {
            key: read(member, inner[-1] if inner else Any, f"{what}.{key}", spelling)
            for key, member in _unpacked(node).mapping(what).items()
        }
    if isinstance(kind, type) and issubclass(kind, Sequence | Set):
        uniform = inner and (kind is not tuple or inner[-1] is ...)
        return lambda node, what, spelling: [
            read(member, inner[0] if uniform else Any, what, spelling) for member in _listed(node)
        ]
    return _untyped


def _choices(hint: Any) -> dict[str, Any]:
    if isinstance(hint, type) and issubclass(hint, Enum):
        return {str(member.value): member.value for member in hint}
    return {str(v): v for v in get_args(hint)} if get_origin(hint) is Literal else {}


def _switch_or_text(node: Node, what: str, choices: Mapping[str, Any]) -> str:
    text = node.text(what)
    switches = all(isinstance(choice, bool) for choice in choices.values())
    return str(_SWITCHES.get(text.lower(), text)) if switches else text


def _record(node: Node, fields: Mapping[str, Any], what: str, spelling: Spelling) -> dict[str, Any]:
    return {
        name: read(member, fields[name], f"{what}.{name}", spelling)
        for name, member in _unpacked(node).entries(what, "field", fields).items()
    }


def _unpacked(node: Node) -> Node:
    """A cell can hold a list or an object as JSON."""
    if node.style == "cell" and isinstance(node.value, str) and node.value.startswith(("[", "{")):
        return parse_json(node.value, f"{node.source} {node.line}, in the cell's JSON")
    return node


def _listed(node: Node) -> list[Node]:
    node = _unpacked(node)
    if node.style != "cell" or not isinstance(node.value, str):
        return node.members()
    parts = re.split("[;|]" if re.search("[;|]", node.value) else ",", node.value)
    return [Node(part.strip(), node.source, node.line, "cell") for part in parts if part.strip()]


def _switch(node: Node, what: str, spelling: Spelling) -> bool:
    if (value := _SWITCHES.get(node.text(what).lower())) is None:
        raise node.error(f"{what} is {node}, which is neither yes nor no.")
    return value


def _whole(node: Node, what: str, spelling: Spelling) -> int:
    number = spelling.number(node, what)
    if number != number.to_integral_value():
        raise node.error(f"{what} is {node}, which is not a whole number.")
    return int(number)


def _decimal(node: Node, what: str, spelling: Spelling) -> Decimal:
    """With two places or as many as it needs, so that 25 and 25.00 are stored alike."""
    whole, _, places = f"{spelling.number(node, what):f}".partition(".")
    return Decimal(f"{whole}.{places.rstrip('0'):0<2}")


def _date(node: Node, what: str, spelling: Spelling) -> dt.date:
    moment = spelling.moment(node, what)
    if moment.time() != dt.time():
        raise node.error(f"{what} is {node}, but holds a date without a time of day.")
    return moment.date()


def _time(node: Node, what: str, spelling: Spelling) -> dt.time:
    if (time := time_in(node.text(what))) is None:
        raise node.error(f"{what} is {node}, which is not a time of day. Write it as HH:MM.")
    return time


def _untyped(node: Node, what: str, spelling: Spelling) -> Any:
    """For a value of no declared type: an obvious boolean, number or date, and otherwise text."""
    if isinstance(node.value, list):
        return [read(member, Any, what, spelling) for member in node.value]
    if isinstance(node.value, dict):
        return {key: read(member, Any, key, spelling) for key, member in node.value.items()}
    text = node.value or ""
    if node.style not in ("bare", "cell"):
        return text
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if text.lower() in ("yes", "no", "on", "off"):
        raise node.error(
            f"{what} has no declared type, so {node} may be a switch or text. "
            "Write true or false, or put it in quotes."
        )
    if numbers_in(text, True) and not re.match(r"0\d|\+|\d+[eE]", text):
        return spelling.number(node, what)
    if moments_in(text, spelling.year):
        moment = spelling.moment(node, what)
        return moment if ":" in text else moment.date()
    return text


_SCALARS: dict[Any, Reader] = {
    str: lambda node, what, _: node.text(what),
    bool: _switch,
    int: _whole,
    float: lambda node, what, spelling: float(spelling.number(node, what)),
    Decimal: _decimal,
    dt.date: _date,
    dt.datetime: lambda node, what, spelling: spelling.moment(node, what),
    dt.time: _time,
}
