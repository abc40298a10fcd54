"""Finding the conversations in a file, or in a folder and its subfolders."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from duetbench._core.errors import InputError
from duetbench._results.chat_logs.conversation import ChatLog, chat_log
from duetbench._results.chat_logs.envelopes import Contents, is_conversation, is_message, opened
from duetbench._results.chat_logs.fields import Fields
from duetbench._results.damaged_json import read_text

_SPACE = re.compile(r"\s*")
_TALK = re.compile(r'"(?:role|messages|contents?|parts|call_id)"\s*:')
_OF_TAU = {"reward_info", "termination_reason", "simulations", "traj"}
_SESSIONS = ("conversationid", "sessionid", "threadid", "chatid")

Found = list[tuple[str, Contents]]


def read_chat_logs(path: Path) -> list[ChatLog] | None:
    """None if nothing there is a conversation. In a folder, a bad file costs only itself."""
    if path.is_dir():
        found = [one for file in _files(path, set()) for one in _in_folder(file, path)]
    else:
        found = _in_file(path, path.name)
    if not any(contents.recognised for _, contents in found):
        return None
    return [chat_log(name, contents) for name, contents in _chained(found)]


def _files(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Hidden files count only if they are JSON. Links are followed, to each place once."""
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from None
    for entry in entries:
        hidden = entry.name.startswith(".") and "json" not in entry.name.lower()
        if entry.name == ".git" or (real := entry.resolve()) in seen:
            continue
        seen.add(real)
        if entry.is_dir():
            yield from _files(entry, seen)
        elif not hidden:
            yield entry


def _in_folder(file: Path, folder: Path) -> Found:
    name = file.relative_to(folder).as_posix()
    try:
        found = _in_file(file, name) if file.is_file() else []
    except InputError as error:
        return [(name, Contents(unread=[f"this file. {str(error).removesuffix('.')}"]))]
    if any(contents.recognised for _, contents in found):
        return found
    return [(name, Contents(unread=["this file, which has no conversation in a known form"]))]


def _in_file(file: Path, name: str) -> Found:
    problems: list[str] = []
    text = read_text(file, problems)
    try:
        values = list(_values(text))
    except (ValueError, RecursionError) as error:
        if not _TALK.search(text) or '"termination_reason"' in text:
            return []
        raise InputError(
            f"{file} cannot be read as JSON, whole or line by line ({error}). JSON has no "
            "comments, code fences or comma after the last item."
        ) from None
    found = [
        (_id_of(one) or f"{name}:{number}", Contents() if _is_tau(one) else opened(one))
        for number, one in enumerate(_conversations(values), 1)
    ]
    if problems:
        raise InputError(" ".join(problems))
    return found


def _values(text: str) -> Iterator[Any]:
    """One JSON value, or several in a row, as in JSON Lines."""
    decoder, end = json.JSONDecoder(object_pairs_hook=_unrepeated), 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        value, end = decoder.raw_decode(text, space.end())
        yield value


def _unrepeated(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        lost = next((name for name, value in pairs if fields[name] != value), None)
        if lost is not None:
            raise ValueError(f"an object has the key {lost!r} twice")
    return fields


def _conversations(values: list[Any]) -> Iterator[Any]:
    if any(map(is_message, values)) and not any(map(is_conversation, values)):
        # A logger that writes message by message mixes the conversations that run at once.
        sessions, session = defaultdict[str, list[Any]](list), ""
        for value in values:
            session = _id_of(value, _SESSIONS) or session
            sessions[session].append(value)
        yield from ({"id": name, "messages": messages} for name, messages in sessions.items())
        return
    for value in values:
        if isinstance(value, dict) and len(value) == 1 and not is_conversation(value):
            [inner] = value.values()  # Such as {"conversations": [...]}.
            if isinstance(inner, list) and inner and all(map(is_conversation, inner)):
                value = inner
        yield from _conversations(value) if isinstance(value, list) and value else [value]


def _id_of(value: Any, names: tuple[str, ...] = ("id", *_SESSIONS)) -> str:
    name = Fields(value).peek(*names) if isinstance(value, dict) else None
    return str(name) if isinstance(name, str | int) else ""


def _is_tau(value: Any) -> bool:
    """Such a conversation has a task, and is to be graded in full."""
    return isinstance(value, dict) and not _OF_TAU.isdisjoint(value)


def _chained(found: Found) -> Iterator[tuple[str, Contents]]:
    """Join each request that names an earlier response to that response's conversation."""
    ends: dict[str | None, Contents] = {}
    whole: Found = []
    for name, contents in found:
        home = ends.pop(contents.follows, None) if contents.follows else None
        if home:
            home.readings += contents.readings
            home.unread += contents.unread
        else:
            whole.append((name, contents))
            if contents.follows:
                contents.unread.append(f"what came before, in the response {contents.follows}")
        ends[contents.response] = home or contents
    return iter(whole)
