"""A model that decides whether statements about a conversation are true."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from duetbench._core.episode.events import STOP_TOKENS, Event, Message, Result
from duetbench._core.episode.wording import Wording, fill
from duetbench._core.usage import Usage
from duetbench._grading.english import refusals
from duetbench._grading.verdict import Judgment
from duetbench._players.models.chat import ChatMessage, Misconfigured, Model, ModelError, Request
from duetbench._system.secrets import KNOWN

T = TypeVar("T")

_ATTEMPTS = 3
_STOP_TOKEN = re.compile("|".join(STOP_TOKENS))
_ROLES = {"agent": "assistant", "customer": "user"}


@dataclass(frozen=True)
class JudgeResult:
    """What came of asking the judge."""

    judgments: tuple[Judgment, ...] = ()
    replies: tuple[str, ...] = ()
    usage: Usage | None = None
    problem: str | None = None
    """Why there are no judgments."""


@dataclass(frozen=True)
class ParsedReply(Generic[T]):
    """What `ask` got from a model: the parsed value, and every reply that it took."""

    value: T | None
    replies: tuple[str, ...]
    usage: Usage
    problem: str | None = None
    """Why there is no value."""


async def judge(
    model: Model, wording: Wording, events: Sequence[Event], statements: Sequence[str]
) -> JudgeResult:
    """Exactly one judgment for each statement, or none at all."""
    question = _question(wording, events, statements)
    system = wording.judge
    if refusals.STATEMENT in statements:
        system = f"{system}\n\n{refusals.GUIDANCE}"
    messages = [ChatMessage("system", system), ChatMessage("user", question)]
    answer = await ask(
        model,
        messages,
        lambda reply: read_judgments(reply, statements),
        "judge",
        "with one result for each outcome",
    )
    return JudgeResult(answer.value or (), answer.replies, answer.usage, answer.problem)


def _question(wording: Wording, events: Sequence[Event], statements: Sequence[str]) -> str:
    """With tau2-bench's prompt, keep its format too: raw stop tokens and a Python list."""
    heard, listed = transcript(events), str([*statements])
    if wording.judge == Wording().judge:
        heard = _STOP_TOKEN.sub("[leaves the chat]", heard)
        listed = json.dumps([*statements], ensure_ascii=False)
    return fill(wording.judge_request, transcript=heard, statements=listed)


async def ask(
    model: Model, question: Sequence[ChatMessage], read: Callable[[str], T], role: str, wanted: str
) -> ParsedReply[T]:
    """Ask again, with the reason, for as long as `read` raises `ValueError`."""
    messages, replies = list(question), list[str]()
    usage, problem = Usage(), ""
    for _ in range(_ATTEMPTS):
        try:
            reply = await model.complete(Request(messages))
        except Misconfigured:
            raise
        except ModelError as error:
            return ParsedReply(None, tuple(replies), usage + error.usage, str(error))
        usage += reply.usage
        # What it was asked is left in, since it has to quote that.
        replies.append(KNOWN.without_keys(reply.text, lambda key: key in question[-1].text))
        try:
            return ParsedReply(read(replies[-1]), tuple(replies), usage)
        except ValueError as error:
            problem = f"The {role}'s reply could not be used: {error}."
            advice = f"{problem} Send only the JSON object, {wanted}."
            messages = [*question, ChatMessage("user", advice)]
    return ParsedReply(None, tuple(replies), usage, problem)


def transcript(events: Sequence[Event]) -> str:
    """What was heard and done. Further lines are indented, so no text can pose as another turn."""
    return "\n".join("\n  ".join(line.splitlines()) for line in _lines(events))


def _lines(events: Sequence[Event]) -> Iterator[str]:
    for event in events:
        if isinstance(event, Result):
            yield f"{_ROLES[event.side]} calls {event.call}"
            yield f"tool: {event.text}"
        elif isinstance(event, Message):
            # The customer's parting words matter even where the agent never got them.
            words = event.text if event.side == "customer" and not event.calls else event.delivered
            if words.strip():
                yield f"{_ROLES[event.side]}: {words}"


def read_judgments(reply: str, statements: Sequence[str]) -> tuple[Judgment, ...]:
    results = listed_under("results", reply)
    if len(results) != len(statements) or not all(isinstance(r, dict) for r in results):
        raise ValueError(f"it has {len(results)} results for {len(statements)} outcomes")
    wanted = [_plain(statement) for statement in statements]
    quoted = [_plain(str(result.get("expectedOutcome") or "")) for result in results]
    if sorted(quoted) == sorted(wanted):
        results = [results[quoted.index(statement)] for statement in wanted]
    elif len(set(quoted)) < len(quoted) and any(quoted):
        raise ValueError("it rules on one outcome twice")
    elif any(q in wanted and q != w for q, w in zip(quoted, wanted, strict=True)):
        raise ValueError("its results cannot be matched to the outcomes")
    return tuple(
        Judgment(
            statement, _truth(result.get("metExpectation")), str(result.get("reasoning") or "")
        )
        for statement, result in zip(statements, results, strict=True)
    )


def listed_under(key: str, reply: str) -> list[Any]:
    """The list in the last object that has one under this key, among fences and prose."""
    decoder = json.JSONDecoder(strict=False)
    for start in reversed([match.start() for match in re.finditer(r'\{\s*"', reply)]):
        try:
            found, _ = decoder.raw_decode(reply, start)
            json.dumps(found, ensure_ascii=False).encode()  # It has to be storable.
        except (ValueError, RecursionError):
            continue
        if isinstance(found.get(key), list):
            return list(found[key])
    raise ValueError(f"it holds no JSON object with {key}")


def _truth(value: object) -> bool:
    if str(value).lower() not in ("true", "false"):
        raise ValueError(f"metExpectation is {value!r}, neither true nor false")
    return str(value).lower() == "true"


def _plain(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))
