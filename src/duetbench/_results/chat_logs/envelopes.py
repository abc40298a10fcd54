"""The messages inside a request, a response, or whatever else a log puts around them."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from duetbench._results.chat_logs.fields import Fields, squashed
from duetbench._results.chat_logs.messages import BLOCKS, Reading, read_message, role_of

_HISTORIES = ("history", "chathistory", "conversation", "messages", "items")
_LISTS = {*_HISTORIES, "contents"}
_WRAPPERS = ("message", "content", "data", "kwargs")
_CARRIERS = {
    **dict.fromkeys(("request", "body", "inputbodyjson", *_HISTORIES), ""),
    **dict.fromkeys(("contents", "input"), "user"),
    **dict.fromkeys(("automaticfunctioncallinghistory", "steps"), ""),
    **dict.fromkeys(("response", "output", "outputbodyjson", "choices", "candidates"), "assistant"),
    **dict.fromkeys(_WRAPPERS, ""),
}
"""The fields that hold messages, oldest first, with the role of one that states none."""


@dataclass
class Contents:
    readings: list[Reading] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    """What lies beside the messages, and not in one."""
    follows: str | None = None
    """The id of the response that this goes on from, where the provider kept the history."""
    response: str | None = None

    @property
    def recognised(self) -> bool:
        return any(reading.role for reading in self.readings)


def is_message(value: Any) -> bool:
    """Whether this is one message, bare or wrapped, and not a whole conversation."""
    fields = Fields(value if isinstance(value, dict) else {})
    if any(name in fields for name in _HISTORIES):
        return False
    inner = (fields.get(name) for name in _WRAPPERS if name in fields)
    return _is_bare(fields) or bool(role_of(fields)) or any(map(is_message, inner))


def is_conversation(value: Any) -> bool:
    if isinstance(value, dict):
        return any(isinstance(v, list) and squashed(k) in _LISTS for k, v in value.items())
    return isinstance(value, list)


def opened(value: Any) -> Contents:
    contents = Contents()
    try:
        _open(value, "", contents)
    except RecursionError:
        contents.unread.append("something that is nested too deeply")
    return contents


def _is_bare(fields: Fields, role: str = "") -> bool:
    """Whether this is itself a message. Its role may be implied by its place."""
    if "role" in fields or fields.kind() in BLOCKS:
        return True
    content = fields.peek("content", "parts")
    if isinstance(content, list | str):
        return bool(role or role_of(fields))
    return bool(role_of(fields)) and not any(name in fields for name in _WRAPPERS)


def _open(value: Any, role: str, into: Contents) -> None:
    if isinstance(value, str) and value.startswith(("[{", "{")):
        with suppress(ValueError):  # A database or a logger stored the JSON as text.
            inner = opened(parsed := json.loads(value))
            value = parsed if inner.recognised else value
    if isinstance(value, list):
        for item in value:
            if is_conversation(item):
                into.readings.append(Reading(unread=["a conversation inside another"]))
            else:
                _open(item, role, into)
    elif isinstance(value, str) and role:
        into.readings.append(read_message(Fields({"content": value}), role))
    elif not isinstance(value, dict):
        into.readings.append(Reading(unread=["something that is no message"]))
    elif _is_bare(fields := Fields(value), role):
        into.readings.append(read_message(fields, role))
    else:
        _open_envelope(fields, role_of(fields) or role, into)


def _open_envelope(fields: Fields, role: str, into: Contents) -> None:
    if not (carriers := [name for name in _CARRIERS if name in fields]):
        kind = f"an item of the type {fields.peek('type')!r}"
        into.readings.append(
            Reading(unread=[kind if "type" in fields else "something without a role"])
        )
        return
    if earlier := fields.take("previousresponseid", "previousinteractionid"):
        into.follows = into.follows or str(earlier)
    if "output" in carriers or "steps" in carriers:
        into.response = str(fields.get("id") or "") or into.response
        fields.take("outputtext")  # The SDK's copy of the output's words.
    if isinstance(fields.get("text"), dict):  # In Responses, a setting of the format.
        fields.take("text")
    for name in carriers:
        value = fields.take(name)
        if name in ("choices", "candidates") and isinstance(value, list) and len(value) > 1:
            into.unread.append(f"which of the {len(value)} {name} was used")
        else:
            _open(value, _CARRIERS[name] or (role if name in _WRAPPERS else ""), into)
    into.unread += fields.unread(strict=False)
