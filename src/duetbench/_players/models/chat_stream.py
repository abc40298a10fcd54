"""Puts a streamed chat completion together, as it would have come in one piece."""

from collections import defaultdict
from io import BytesIO
from typing import Any

from duetbench._players.models.chat_json import Json
from duetbench._players.models.failures import Failure
from duetbench._players.models.transport import decode

# Servers repeat these in every chunk. Other text comes in pieces.
_LABELS = ("role", "type", "id", "name", "format")


def assemble(events: bytes) -> Json:
    """`events` is the whole body, in the format of server-sent events."""
    body: Json = {}
    choice: Json = {}
    deltas = []
    for line in BytesIO(events.replace(b"\r", b"\n")):
        if not line.startswith(b"data:") or (data := line[5:].strip()) == b"[DONE]":
            continue
        chunk = decode(data)
        for piece in chunk.get("choices") or ():
            deltas.append(piece.pop("delta", None) or {})
            choice |= {name: value for name, value in piece.items() if value}
        body |= {name: value for name, value in chunk.items() if value}
    if not (choice.get("finish_reason") or choice.get("error") or body.get("error")):
        raise Failure(None, "the stream ended before the reply did")
    return body | {"choices": [{"message": _merged(deltas)} | choice]}


def _merged(pieces: list[Json]) -> Json:
    """Each field is gathered first and joined once, so the work is linear in the reply's length."""
    fields = defaultdict(list)
    for piece in pieces:
        for name, value in piece.items():
            if value is not None:
                fields[name].append(value)
    return {name: _joined(name, values) for name, values in fields.items()}


def _joined(name: str, values: list[Any]) -> Any:
    first = next(filter(None, values), values[-1])
    alike: list[Any] = [value for value in values if type(value) is type(first)]
    if isinstance(first, list):
        pieces = [piece for value in alike for piece in value]
        are_objects = all(isinstance(piece, dict) for piece in pieces)
        return [*map(_merged, _items(pieces))] if are_objects else pieces
    if isinstance(first, dict):
        return _merged(alike)
    return "".join(alike) if isinstance(first, str) and name not in _LABELS else first


def _items(pieces: list[Json]) -> list[list[Json]]:
    """A piece continues the item that has its index, unless it brings another id or type."""
    items: list[list[Json]] = []
    latest: dict[Any, tuple[Json, list[Json]]] = {}
    for piece in pieces:
        index = piece.get("index")
        labels = {name: piece[name] for name in ("id", "type") if piece.get(name)}
        known, item = latest.get((index, labels.get("id"))) or latest.get((index, None)) or ({}, [])
        if index is None or not item or labels | known != known | labels:
            known, item = {}, []
            items.append(item)
        known |= labels
        item.append(piece)
        latest[index, None] = latest[index, known.get("id")] = known, item
    return items
