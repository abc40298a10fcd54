"""A lean Chat Completions client, for OpenAI and every server that speaks its format."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic_core import PydanticSerializationError, to_json
from yarl import URL

from duetbench._players.models.backend import Answer, Tokens
from duetbench._players.models.chat import ChatCall, ChatMessage, Request, ToolOffer
from duetbench._players.models.chat_json import Json, split_content, write_message, write_tool
from duetbench._players.models.chat_stream import assemble
from duetbench._players.models.endpoint import Endpoint, with_path
from duetbench._players.models.failures import Failure, failure_in_success
from duetbench._players.models.repair import arguments_text, without_surrogates
from duetbench._players.models.transport import Transport, decode

_STREAMING = {"stream": True, "stream_options": {"include_usage": True}}
_TOOL_LISTS_KEPT = 64
_REASONING_FIELDS = (
    "reasoning_content",
    "reasoning",
    "reasoning_details",
    "thinking_blocks",
    "extra_content",
)
_SIGNATURE_FIELDS = ("extra_content", "thought_signature", "provider_specific_fields")


class Completions:
    def __init__(
        self, endpoint: Endpoint, headers: Mapping[str, str], proxy: str | None, seconds: float
    ) -> None:
        self._model, self._seconds = endpoint.model, seconds
        self._url = URL(with_path(endpoint.url or "", "/chat/completions"))
        self._tool_lists: dict[tuple[int, ...], tuple[Sequence[ToolOffer], bytes]] = {}
        headers = {"content-type": "application/json"} | endpoint.headers(headers)
        self._transport = Transport(self._url, headers, proxy)

    async def send(self, request: Request, parameters: Mapping[str, Any], stream: bool) -> Answer:
        data = self._encode(request, {**_STREAMING, **parameters} if stream else parameters)
        raw = await self._transport.post(self._url, data, self._seconds if stream else None)
        # A server that cannot stream may answer as if it had not been asked to.
        streamed = stream and not raw.lstrip().startswith(b"{")
        try:
            body = assemble(raw) if streamed else decode(raw)
            if isinstance(body, dict) and body.get("error"):
                raise failure_in_success(body)
            return _read_completion(body)
        except (LookupError, TypeError, AttributeError):
            text = raw.decode(errors="replace")
            raise Failure(None, f"the answer is not a chat completion: {text}") from None

    def on_the_wire(self, parameters: Mapping[str, Any]) -> dict[str, Any]:
        return dict(parameters)

    async def close(self) -> None:
        await self._transport.close()

    def _encode(self, request: Request, parameters: Mapping[str, Any]) -> bytes:
        messages = b",".join([message.encoded or _encoded(message) for message in request.messages])
        head = _json({"model": self._model, **parameters})[:-1]
        return b"".join([head, b',"messages":[', messages, b"]", self._tools(request.tools), b"}"])

    def _tools(self, tools: Sequence[ToolOffer]) -> bytes:
        """The encoded tools, cached by `id`. The cache holds the tools, so no id is reused."""
        if not tools:
            return b""
        if (key := tuple(map(id, tools))) not in self._tool_lists:
            if len(self._tool_lists) >= _TOOL_LISTS_KEPT:
                self._tool_lists.clear()
            self._tool_lists[key] = tuple(tools), b',"tools":' + _json([*map(write_tool, tools)])
        return self._tool_lists[key][1]


def _json(value: Any) -> bytes:
    try:
        return to_json(value, fallback=dict)
    except PydanticSerializationError:
        return to_json(without_surrogates(value), fallback=dict)


def _encoded(message: ChatMessage) -> bytes:
    message.encoded = _json(write_message(message))
    return message.encoded


def _read_completion(body: Json) -> Answer:
    choice = body["choices"][0]
    if choice.get("error"):
        raise failure_in_success(choice)
    # OpenRouter gives the reason of the provider behind it as well.
    reasons = choice.get("finish_reason"), choice.get("native_finish_reason")
    # Azure leaves the message out when its filter stops one.
    message = choice["message"] if "message" in choice or not any(reasons) else {}
    content = message.get("content") or message.get("refusal") or ""
    text, thinking = split_content(content)
    calls = message.get("tool_calls") or ()

    native: Json = {}
    # An empty string counts: DeepSeek wants the field back whatever it holds.
    fields = {name: message[name] for name in _REASONING_FIELDS if message.get(name) is not None}
    if any(fields.values()) or (fields and calls):
        native["fields"] = fields
    if thinking or (isinstance(content, list) and any(p.get("type") != "text" for p in content)):
        native["content"] = content
    signatures = [{name: c[name] for name in _SIGNATURE_FIELDS if c.get(name)} for c in calls]
    if any(signatures):
        native["signatures"] = signatures

    usage = body.get("usage") or {}
    return Answer(
        text,
        [_read_call(call) for call in calls],
        native or None,
        truncated=reasons[0] in ("length", "model_length"),
        tokens=_read_tokens(usage),
        dollars=_read_cost(usage),
        model=str(body.get("model") or ""),
        ending=", ".join(dict.fromkeys(str(reason) for reason in reasons if reason)),
    )


def _read_cost(usage: Json) -> float | None:
    parts = [usage.get("cost")]
    if usage.get("is_byok"):  # On the user's own provider key, OpenRouter's cost is only its fee.
        parts.append((usage.get("cost_details") or {}).get("upstream_inference_cost"))
    known = [part for part in parts if isinstance(part, int | float) and part >= 0]
    return sum(known) if len(known) == len(parts) else None


def _read_call(call: Json) -> ChatCall:
    function = call.get("function") or {}
    return ChatCall(
        str(call.get("id") or ""),
        str(function.get("name") or "unnamed"),
        arguments_text(function.get("arguments")),
    )


def _read_tokens(usage: Json) -> Tokens | None:
    prompt, completion = usage.get("prompt_tokens"), usage.get("completion_tokens")
    if not (isinstance(prompt, int) and isinstance(completion, int) and prompt + completion):
        return None
    details = usage.get("prompt_tokens_details") or {}
    cached = details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or 0
    # Gemini and xAI count reasoning in the total only.
    output = max(completion, (usage.get("total_tokens") or 0) - prompt)
    cached = min(cached, prompt)
    return Tokens(
        prompt, output, cached, min(details.get("cache_write_tokens") or 0, prompt - cached)
    )
