"""Matches up ids that come from a counter, since they depend only on the order of the calls.

An agent that books two flights in the other order gets the two ids swapped, and is as right.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic_core import from_json, to_json

from duetbench._core.world.marks import canonical, marks_of
from duetbench._core.world.state import Address, State
from duetbench._grading.trace import Trace

_CLOCK = ("clock", "")


def renumbered(expected: State, trace: Trace) -> State:
    """The expected state, with each new row under the id that the same row has in the episode."""
    counted: dict[str, list[str]] = {}
    for table, key in _counted(trace):
        counted.setdefault(table, []).append(key)
    for table, keys in counted.items():  # In order, as a later table may refer to an earlier one.
        if len(keys) > 1 and (ids := _swaps(expected, trace.end, table, keys)):
            expected = _with_ids(expected, trace.start, table, ids)
    return expected


def _counted(trace: Trace) -> Iterator[Address]:
    """The rows that calls added under an id from the counter, and not from their arguments."""
    for made in trace.calls:
        before, after = made.before, made.effect.state
        if before._stored(_CLOCK) != after._stored(_CLOCK):
            arguments = made.stored.call.arguments
            given = {*map(str, arguments.values())} if isinstance(arguments, dict) else set()
            for address in before._touched(after):
                if (
                    after._stored(address)
                    and before._stored(address) is None
                    and address[1] not in given
                ):
                    yield address


def _swaps(expected: State, end: State, table: str, keys: list[str]) -> dict[str, str]:
    """From expected ids to the ids of equal rows in the end state. Empty if one has no equal."""
    layout = end.base.layouts[table]

    def content(state: State, key: str) -> Any:
        row = state._stored((table, key))
        return row and canonical(from_json(row) | {layout.key: None}, marks_of(layout.row))

    wanted, found = ({key: content(state, key) for key in keys} for state in (expected, end))
    astray = [key for key in keys if wanted[key] and found[key] and wanted[key] != found[key]]
    free, swaps = list(astray), {}
    for key in astray:
        if (like := next((other for other in free if found[other] == wanted[key]), None)) is None:
            return {}
        free.remove(like)
        swaps[key] = like
    return swaps


def _with_ids(state: State, start: State, table: str, ids: Mapping[str, str]) -> State:
    layouts = state.base.layouts

    def swapped(value: Any, name: str | None = None) -> Any:
        if isinstance(value, dict):
            return {inner: swapped(member, inner) for inner, member in value.items()}
        if isinstance(value, list):
            return [swapped(member, name) for member in value]
        # A bare number is an id only under the key's name. Elsewhere it may be an amount.
        is_id = str(value) in ids and (name == layouts[table].key or not str(value).isdigit())
        return type(value)(ids[str(value)]) if is_id else value

    rows: dict[Address, bytes | None] = {}
    for (name, key), data in state._overlay.items():
        if data and data != start._stored((name, key)):
            old, own_key = from_json(data), layouts[name].key
            kept = {own_key: old[own_key]} if name != table and own_key in old else {}
            rows[name, ids.get(key, key) if name == table else key] = to_json(swapped(old) | kept)
    return state._written(rows)
