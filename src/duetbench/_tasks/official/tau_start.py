"""Where a task in tau2-bench's format starts: its own data, and the conversation so far."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from duetbench._core.episode.events import Message, Result, stop_in
from duetbench._core.errors import InputError
from duetbench._core.world.state import State, merged
from duetbench._core.world.tools import Call, Side

_SIDES: dict[str, Side] = {"assistant": "agent", "user": "customer"}


def starting_data(source: Mapping[str, Any], state: State) -> dict[str, Any]:
    """`initialization_data` as `Task.data`. Objects are merged, and a list replaces a table."""
    data: dict[str, Any] = {}
    tables = merged(source.get("agent_data") or {}, source.get("user_data") or {})
    for name, table in tables.items():
        layout = state.base.layout(name)
        if layout.key is None:
            data[name] = table
            continue
        if isinstance(table, list):
            # Rows are filled out, so that nothing of an old row with the same key shows through.
            rows = map(layout.row.model_validate, table)
            kept = {layout.key_of(row): row.model_dump(mode="json", by_alias=True) for row in rows}
            table = dict.fromkeys(state.keys(name)) | kept
        elif table.keys() <= {"data", "notes"}:  # Banking's layout.
            table = table.get("data", {})
        data |= {f"{name}.{key}": row for key, row in table.items()}
    return data


def history(messages: Iterable[Mapping[str, Any]]) -> Iterator[Message | Result]:
    """`message_history` as events. Each call must be answered before anyone goes on."""
    waiting: deque[tuple[Side, Call]] = deque()
    for number, message in enumerate(messages):
        role, text = message["role"], message.get("content") or ""
        if role == "tool" and waiting:
            yield Result(*waiting.popleft(), text, bool(message.get("error")))
        elif role in _SIDES and not waiting and not (role == "user" and stop_in(text)):
            calls = tuple(
                Call(call["name"], call["arguments"], call.get("id") or f"call_{number}_{index}")
                for index, call in enumerate(message.get("tool_calls") or ())
            )
            waiting += ((_SIDES[role], call) for call in calls)
            yield Message(_SIDES[role], text, calls, "" if text and calls else None)
        else:
            raise InputError(f"message {number} of its history is out of turn, or ends it.")
    if waiting:
        raise InputError("its history ends before the result of a call.")
