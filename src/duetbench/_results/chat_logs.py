"""Logged production conversations, in OpenAI's message format."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from duetbench._core.episode.events import Event, Message, Result
from duetbench._core.errors import InputError
from duetbench._core.text import encodable
from duetbench._core.world.tools import Call
from duetbench._results.damaged_json import read_text


@dataclass(frozen=True)
class ChatLog:
    id: str
    events: tuple[Event, ...]
    places: tuple[int, ...]
    """For each event, the index of its message in the log."""


def read_chat_logs(path: Path) -> list[ChatLog] | None:
    """One conversation, a list of them, JSON Lines or a folder of such files. None for other files.

    A conversation is a list of messages, or an object with `messages`.
    """
    files = [path]
    if path.is_dir():
        files = sorted(f for f in path.iterdir() if {".json", ".jsonl"} & set(f.suffixes))
    logs: list[ChatLog] = []
    for file in files:
        found = _in_file(file)
        if found is None and logs:
            raise InputError(f"{file} holds no conversation in OpenAI's message format.")
        if found is None:
            return None
        logs += found
    return logs or None


def _in_file(file: Path) -> list[ChatLog] | None:
    problems: list[str] = []
    text, logs = read_text(file, problems), list[ChatLog]()
    for number, (place, item) in enumerate(_items(text), 1):
        messages = _messages(item)
        if item is None and (logs or ('"role"' in text and '"task' not in text)):
            raise InputError(
                f"{file} cannot be read as JSON, whole or line by line (at {place}). JSON has no "
                "comments, code fences or comma after the last item."
            )
        if messages is None and not logs:
            return None
        if messages is None:
            raise InputError(f"{file}, {place}, is not a conversation with `messages`.")
        name = item.get("id") or item.get("conversation_id") if isinstance(item, dict) else None
        try:
            places, events = zip(*_events(messages), strict=True) if messages else ((), ())
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            why = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(f"{file}, {place}, has a message that cannot be read: {why}") from None
        logs.append(ChatLog(str(name or f"{file.name}:{number}"), events, places))
    if logs and problems:
        raise InputError(" ".join(problems))
    return logs or None


def _items(text: str) -> Iterator[tuple[str, Any]]:
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError):
        lines = [(n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
        rows = ((f"line {number}", _json(line)) for number, line in lines)
        first = next(rows, ("", None))
        if isinstance(first[1], dict) and "role" in first[1]:  # One message a line.
            yield "conversation 1", [first[1], *(row for _, row in rows)]
        else:
            yield first
            yield from rows
    else:
        many = isinstance(whole, list) and _messages(whole) is None
        yield from ((f"conversation {n}", c) for n, c in enumerate(whole if many else [whole], 1))


def _json(line: str) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def _messages(item: Any) -> Sequence[Any] | None:
    if isinstance(item, dict):  # One with a task is a τ conversation, which can be graded in full.
        messages = None if {"task", "reward_info"} & item.keys() else item.get("messages")
        return messages if isinstance(messages, list) else None
    talks = isinstance(item, list) and item and isinstance(item[0], dict) and "role" in item[0]
    return item if talks else None


def _events(messages: Sequence[Mapping[str, Any]]) -> Iterator[tuple[int, Event]]:
    for index, message in enumerate(messages):
        role, text = message["role"], _text(message.get("content"))
        if role == "user":
            yield index, Message("customer", text)
        elif role == "assistant":
            calls = tuple(_calls(message))
            # In a product, words beside a call are shown to the customer.
            yield index, Message("agent", text, calls)
            for call, answer in zip(calls, _answers(messages, index, calls), strict=True):
                result = _text(answer.get("content"))
                failed = bool(answer.get("is_error")) or _reports_failure(result)
                yield index, Result("agent", call, result, failed)
        elif role not in ("system", "developer", "tool", "function"):
            raise ValueError(f"the role {role} is unknown")


def _calls(message: Mapping[str, Any]) -> Iterator[Call]:
    older = [{"function": message["function_call"]}] if message.get("function_call") else []
    for call in message.get("tool_calls") or older:
        name, arguments = call["function"]["name"], call["function"].get("arguments") or ""
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        yield Call.parse(_text(name), _text(text), str(call.get("id") or ""))


def _answers(
    messages: Sequence[Mapping[str, Any]], index: int, calls: Sequence[Call]
) -> Iterator[Mapping[str, Any]]:
    """For each call, the next result with its id. A missing one hides no call."""
    unused = [m for m in messages[index + 1 :] if m["role"] in ("tool", "function")]
    for call in calls:
        ids = [str(answer.get("tool_call_id") or "") for answer in unused]
        yield unused.pop(ids.index(call.id)) if call.id in ids else {}


def _reports_failure(result: str) -> bool:
    if isinstance(parsed := _json(result), dict):
        return bool(parsed.get("error"))
    return result.lstrip().lower().startswith(("error", "failed"))


def _text(content: Any) -> str:
    if isinstance(content, list):
        if any(isinstance(part, dict) and "tool" in str(part.get("type")) for part in content):
            raise ValueError("tool calls belong in `tool_calls`, and not among the content")
        content = "\n".join(
            part if isinstance(part, str) else part.get("text", "") for part in content
        )
    text = content if isinstance(content, str) else "" if content is None else json.dumps(content)
    return encodable(text)
