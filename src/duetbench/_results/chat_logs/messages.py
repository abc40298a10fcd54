"""The words, calls and results in one logged message."""

import json
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from duetbench._core.text import encodable
from duetbench._core.world.tools import Call
from duetbench._results.chat_logs.fields import CALL_IN_TEXT, Fields

ROLES = {
    **dict.fromkeys(("user", "human", "userinput"), "user"),
    **dict.fromkeys(("assistant", "model", "ai", "modeloutput"), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
    **dict.fromkeys(("system", "developer"), "system"),
}
# Kinds of block. In OpenAI's Responses, each also stands alone in place of a message.
_CALLS = {
    *("functioncall", "customtoolcall", "toolcall", "tooluse", "mcpcall"),
    *("mcptooluse", "servertooluse"),
}
_RESULTS = {
    *("functioncalloutput", "customtoolcalloutput", "functioncallresult", "functionresult"),
    *("functionresponse", "toolresult", "mcptoolresult"),
}
_UNSEEN = {
    *("reasoning", "reasoningcontent", "thinking", "redactedthinking", "thought"),
    *("cachepoint", "mcplisttools"),
}
_TEXTS = {"text", "inputtext", "outputtext", "refusal"}
_ATTACHMENTS = {"image", "imageurl", "inputimage", "file", "inputfile", "document", "documenturl"}
BLOCKS = _CALLS | _RESULTS | _UNSEEN


@dataclass(frozen=True)
class Answer:
    id: str
    name: str
    text: str
    flagged: bool
    """Whether the log marks it as an error."""


@dataclass
class Reading:
    role: str = ""
    words: list[str] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    piece: bool = False
    """Whether it may be one piece of a streamed reply, as Gemini's chats store them."""


def role_of(fields: Fields) -> str:
    """LangChain gives it as a type, or as the name of a class."""
    if (role := fields.kind("role")) in ROLES:
        return ROLES[role]
    path = fields.get("id") if "lc" in fields else None
    named = (
        path[-1].lower() if isinstance(path, list) and path and isinstance(path[-1], str) else ""
    )
    name = role or named or fields.kind()
    return ROLES.get(name.removesuffix("chunk").removesuffix("message"), "")


def read_message(fields: Fields, role: str) -> Reading:
    """`role` is the one that the message's place implies, if any."""
    if "role" not in fields and fields.kind() in BLOCKS:
        _block(fields, reading := Reading("tool" if fields.kind() in _RESULTS else "assistant"))
        return reading
    reading = Reading(role_of(fields) or ("" if "role" in fields else role))
    if not reading.role:
        return Reading("unknown", unread=[f"the role {fields.peek('role', 'type')!r}"])
    reading.piece = fields.kind("role") == "model" or fields.kind() == "aimessagechunk"
    if reading.role == "tool" and not any(
        map(_is_result, _listed(fields.peek("content", "parts")))
    ):
        reading.answers.append(_answer(fields, "toolcallid", "callid", "tooluseid"))
    elif reading.role == "system":
        fields.take("content", "parts", "text")
    else:
        for name in "content", "parts", "text", "refusal":
            for part in _listed(fields.take(name)):
                _part(part, reading)
        _beside_content(fields, reading)
    if reading.calls and reading.role != "assistant":
        reading.unread.append(f"a call in a message of the role {reading.role!r}")
        reading.calls.clear()
    if reading.role == "tool" and any(reading.words):
        reading.unread.append("text beside a result")
    if reading.role == "assistant" and any(map(CALL_IN_TEXT.search, reading.words)):
        reading.unread.append("a call that is written as text")
    reading.unread += fields.unread(strict=reading.role == "assistant")
    return reading


def _beside_content(fields: Fields, reading: Reading) -> None:
    if fields.get("toolcalls"):
        fields.take("toolcallchunks")  # The same calls, in pieces.
    extra = fields.get("additionalkwargs")
    sources = [fields]
    if isinstance(extra, dict):
        sources.append(Fields(fields.take("additionalkwargs")))
    for source in sources:
        listed = Reading()
        for call in _listed(source.take("toolcalls")) + _listed(source.take("functioncall")):
            if call != {"name": "", "arguments": ""}:  # How some servers write that there is none.
                _call(Fields(call if isinstance(call, dict) else {}), listed)
        reading.calls = _without_copies(reading.calls, listed.calls)
        reading.unread += listed.unread
        audio = source.get("audio")
        if isinstance(audio, dict) and audio.get("transcript"):
            reading.words.append(_as_text(source.take("audio")["transcript"]))
    for source in sources[1:]:
        reading.unread += source.unread(strict=reading.role == "assistant")


def _without_copies(known: list[Call], more: list[Call]) -> list[Call]:
    """LangChain keeps a call both in its own form and in the provider's."""
    if not (known and more):
        return known + more
    ids = {call.id for call in more}
    known = [call for call in known if call.arguments or not call.id or call.id not in ids]
    copies, calls = Counter(map(_signature, known)), list(known)
    for call in more:
        if copies[signature := _signature(call)]:
            copies[signature] -= 1
        else:
            calls.append(call)
    return calls


def _signature(call: Call) -> str:
    return json.dumps([call.name, call.arguments], sort_keys=True)


def _part(part: Any, reading: Reading) -> None:
    if isinstance(part, str):
        reading.words.append(encodable(part))
    elif isinstance(part, dict):
        _block(Fields(part), reading)
    else:
        reading.unread.append("content that is neither text nor a block")


def _block(block: Fields, reading: Reading) -> None:
    kind, outer = block.kind(), None
    if not kind:  # Gemini and Bedrock name a block's kind by the key that holds it.
        if block.take("thought") is True:
            block.take("text")
        kind = next((name for name in _KEYS if name in block), "")
        if kind not in _TEXTS:
            inner = block.take(kind)
            outer, block = block, Fields(inner if isinstance(inner, dict) else {})
    if kind in _CALLS:
        _call(block, reading)
    elif kind in _RESULTS:
        reading.answers.append(_answer(block, "callid", "toolcallid", "tooluseid", "id"))
    elif kind in _TEXTS and isinstance(block.peek("text", "refusal"), str):
        _part(block.take("text", "refusal"), reading)
        outer = block
    elif kind and kind not in _UNSEEN and not (reading.role == "user" and _is_picture(kind, block)):
        reading.unread.append(f"a block of the type {block.peek('type') or kind!r}")
    if outer is not None:
        reading.unread += outer.unread(strict=True)


_KEYS = sorted(BLOCKS | _TEXTS | _ATTACHMENTS | {"inlinedata", "filedata"})


def _is_picture(kind: str, block: Fields) -> bool:
    """Or a document. Unlike sound, a customer's attachment is no turn in the conversation."""
    return kind in _ATTACHMENTS or block.kind("mimetype").startswith(("image/", "application/"))


def _is_result(part: Any) -> bool:
    if not isinstance(part, dict):
        return False
    block = Fields(part)
    return block.kind() in _RESULTS or "functionresponse" in block or "toolresult" in block


def _call(outer: Fields, reading: Reading) -> None:
    nested = isinstance(outer.peek("function", "custom"), dict)
    fields = Fields(outer.take("function", "custom")) if nested else outer
    name, arguments = fields.take("name", "toolname"), fields.take("arguments", "args", "input")
    if not (name and isinstance(name, str)):
        reading.unread.append("a call without a name")
        return
    call_id = str(outer.take("callid", "toolcallid", "tooluseid", "id") or "")
    reading.calls.append(Call.parse(encodable(name), _as_text(arguments), call_id))
    if outer.kind() == "mcpcall":  # The provider ran it, and logs its result with it.
        text = _output(outer.take("output"))
        reading.answers.append(Answer(call_id, name, text, bool(outer.take("error"))))
    fields.take("partialjson")  # What a stream had sent of the arguments.
    for source in (outer, fields) if nested else (outer,):
        reading.unread += source.unread(strict=True)


def _answer(fields: Fields, *ids: str) -> Answer:
    flagged = fields.take("iserror") is True or fields.kind("status") == "error"
    call_id, name = fields.take(*ids), fields.take("name", "toolname")
    text = _output(fields.take("content", "output", "result", "response", "parts"))
    if error := fields.take("error"):
        flagged |= error is True or not text
        text = text or _as_text(error)
    return Answer(str(call_id or ""), str(name or ""), text, flagged)


def _output(value: Any) -> str:
    """A result's text, out of the blocks or the object that a provider wants around it."""
    if isinstance(value, list) and all(isinstance(v, str) or _wrapped(v) for v in value):
        return "\n".join(map(_output, value))
    return _output(value[name]) if (name := _wrapped(value)) else _as_text(value)


def _wrapped(value: Any) -> str | None:
    if not isinstance(value, dict):
        return None
    if "text" in value and str(value.get("type")).endswith("text"):
        return "text"
    return next((n for n in ("text", "json", "result", "output") if value.keys() == {n}), None)


def _as_text(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return "" if value is None else encodable(text)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
