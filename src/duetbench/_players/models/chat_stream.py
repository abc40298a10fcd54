"""Puts a streamed chat completion together, as it would have come in one piece."""

from typing import Any

from duetbench._players.models.chat_json import Json
from duetbench._players.models.failures import Failure
from duetbench._players.models.transport import decode

# Servers repeat these in every chunk. Other text comes in pieces.
_LABELS = ("role", "type", "id", "name", "format")


def assemble(events: bytes) -> Json:
    """`events` is the whole body, in the format of server-sent events."""
    body: Json = {}
    choice: Json = {"message": {}}
    for line in events.splitlines():
        if not line.startswith(b"data:") or (data := line[5:].strip()) == b"[DONE]":
            continue
        chunk = decode(data)
        for piece in chunk.get("choices") or ():
            _extend(choice["message"], piece.pop("delta", None) or {})
            choice |= {name: value for name, value in piece.items() if value}
        body |= {name: value for name, value in chunk.items() if value}
    if not (choice.get("finish_reason") or choice.get("error") or body.get("error")):
        raise Failure(None, "the stream ended before the reply did")
    return body | {"choices": [choice]}


def _extend(whole: Json, delta: Json) -> None:
    for name, value in delta.items():
        known = whole.get(name)
        if isinstance(value, list) and isinstance(known, list | None):
            _extend_list(whole.setdefault(name, []), value)
        elif isinstance(value, dict) and isinstance(known, dict):
            _extend(known, value)
        elif isinstance(value, str) and isinstance(known, str) and name not in _LABELS:
            whole[name] = known + value
        elif value is not None and not known:
            whole[name] = value


def _extend_list(whole: list[Any], pieces: list[Any]) -> None:
    """A piece continues the item that has its index, unless it brings another id or type."""
    for piece in pieces:
        started = next((item for item in reversed(whole) if _continues(piece, item)), None)
        if started is None:
            whole.append(piece)
        else:
            _extend(started, piece)


def _continues(piece: Json, item: Json) -> bool:
    if piece.get("index") is None or piece["index"] != item.get("index"):
        return False
    labels = ((piece.get(name), item.get(name)) for name in ("id", "type"))
    return all(new == old for new, old in labels if new and old)
