"""A logged conversation as events, with each call's result straight after it."""

import json
import re
from collections import defaultdict, deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

from duetbench._core.episode.events import Event, Message, Result
from duetbench._results.chat_logs.envelopes import Contents
from duetbench._results.chat_logs.messages import Answer, Reading

_NOTHING = r"\s*(?:(?:none|null|nil|no errors?|false|0)\b|$)"
_FAILURE = re.compile(
    rf"(?i)\s*(?:(?:error|failed)\s*(?::(?!{_NOTHING})|$)"
    r"|error executing tool|an error occurred while running the tool)"
)
_HINT = re.compile(
    r"(?i)\W*(?:\w*(?:error|exception)|failed|failure|traceback|an error|unable|could not|cannot)\b"
)
_OF_AN_ERROR = {"error", "message", "code", "type", "detail", "details", "reason"}


@dataclass(frozen=True)
class ChatLog:
    id: str
    events: tuple[Event, ...]
    places: tuple[int, ...]
    """For each event, the index of its message in the log."""
    unread: tuple[tuple[int | None, str], ...]
    """What was not understood, with the index of its message if it is in one."""
    doubtful: frozenset[int]
    """The steps of results that may or may not report a failure. They are not marked as errors."""


def chat_log(name: str, contents: Contents) -> ChatLog:
    readings = contents.readings
    answers, strays = _paired(readings)
    unread: list[tuple[int | None, str]] = [(None, what) for what in contents.unread]
    unread += ((index, "a result whose call is not in the log") for index in strays)
    events, places, doubtful = list[Event](), list[int](), set[int]()
    pieces: list[str] = []
    for index, reading in enumerate(readings):
        unread += ((index, what) for what in reading.unread)
        goes_on = reading.piece and any(later.piece for later in readings[index + 1 : index + 2])
        if goes_on and not reading.calls:
            pieces += reading.words
            continue
        text = "".join(pieces + reading.words) if reading.piece else _joined(reading.words)
        pieces = []
        if reading.role == "user" and (reading.words or not reading.answers):
            events.append(Message("customer", text))
        elif reading.role == "assistant" and (text or reading.calls):
            # In a product, words beside a call are shown to the customer.
            events.append(Message("agent", text, tuple(reading.calls)))
            for number, call in enumerate(reading.calls):
                answer = answers.get((index, number))  # A missing one hides no call.
                failed = _failed(answer) if answer else False
                if failed is None:
                    doubtful.add(len(events))
                events.append(Result("agent", call, answer.text if answer else "", bool(failed)))
        places += [index] * (len(events) - len(places))
    if not events and not unread:
        unread.append((None, "this conversation, in which no message was found"))
    return ChatLog(name, tuple(events), tuple(places), tuple(unread), frozenset(doubtful))


def _joined(blocks: Sequence[str]) -> str:
    """A citation splits a sentence into blocks, with the space kept on one side."""
    texts = ["", *filter(None, blocks)]
    return "".join(
        text if not before or before[-1].isspace() or text[0].isspace() else f"\n{text}"
        for before, text in pairwise(texts)
    )


def _paired(readings: Sequence[Reading]) -> tuple[dict[tuple[int, int], Answer], list[int]]:
    """Results by their call's message and number, and the messages of those that have no call.

    A result belongs to the latest message with a call of its id, or else of its tool's name.
    """
    waiting: dict[tuple[str, str], deque[tuple[int, int]]] = {}
    answers: dict[tuple[int, int], Answer] = {}
    strays = []
    for index, reading in enumerate(readings):
        made = defaultdict[tuple[str, str], deque[tuple[int, int]]](deque)
        for number, call in enumerate(reading.calls):
            for key in (call.id, ""), ("", call.name):
                made[key].append((index, number))
        waiting |= made
        for answer in reading.answers:
            queue = waiting.get((answer.id, "") if answer.id else ("", answer.name))
            while queue and queue[0] in answers:
                queue.popleft()
            if queue:
                answers[queue.popleft()] = answer
            else:
                strays.append(index)
    return answers, strays


def _failed(answer: Answer) -> bool | None:
    """None where the result hints at a failure, but the call may have gone through."""
    if answer.flagged or _FAILURE.match(answer.text):
        return True
    if answer.text.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            fields = json.loads(answer.text)
            said = {str(fields.get(name)).lower() for name in ("status", "success", "ok")}
            denied = not said.isdisjoint(("false", "error", "failed", "failure"))
            if error := fields.get("error"):
                plain = denied or fields.keys() <= _OF_AN_ERROR
                return True if plain and not re.match(f"(?i){_NOTHING}$", str(error)) else None
            return None if denied or fields.get("errors") or fields.get("isError") else False
    return None if _HINT.match(answer.text) else False
