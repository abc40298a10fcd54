"""The Responses, Anthropic, Gemini and Bedrock formats, through pydantic-ai's direct API."""

import json
import warnings
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from itertools import groupby
from typing import Any, cast

from pydantic_ai import exceptions
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.messages import (
    ModelMessage,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    ModelResponsePart,
    SystemPromptPart,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition
from pydantic_core import to_jsonable_python

from duetbench._core.text import split_thinking
from duetbench._players.models.backend import Answer, Tokens
from duetbench._players.models.chat import ChatCall, ChatMessage, Request
from duetbench._players.models.clients import Build
from duetbench._players.models.endpoint import Endpoint
from duetbench._players.models.failures import Cause, Failure, is_malformed_call
from duetbench._players.models.options import Options
from duetbench._players.models.parameters import TOKEN_LIMITS
from duetbench._players.models.repair import arguments_text, sendable_arguments, without_surrogates

_COMMON = {"tool_choice": "tool_choice"} | dict.fromkeys(TOKEN_LIMITS, "max_tokens")
_SAMPLING = {"temperature": "temperature", "top_p": "top_p", "stop": "stop_sequences"}
_PARALLEL = {"parallel_tool_calls": "parallel_tool_calls"}
_EFFORT = {"reasoning_effort": "thinking"}
# Our name for a parameter, and pydantic-ai's. The rest go into the body as they are; that
# includes sampling for Responses, which pydantic-ai would drop for reasoning models.
_SETTING_NAMES = {
    "responses": _COMMON
    | _PARALLEL
    | {
        "reasoning_effort": "openai_reasoning_effort",
        "reasoning_summary": "openai_reasoning_summary",
    },
    "anthropic": _COMMON
    | _SAMPLING
    | _PARALLEL
    | _EFFORT
    | {"top_k": "top_k", "thinking": "anthropic_thinking"},
    "gemini": _COMMON
    | _SAMPLING
    | _EFFORT
    | {"top_k": "top_k", "seed": "seed", "thinking": "google_thinking_config"},
    "bedrock": _COMMON | _SAMPLING | _EFFORT,
}
_GEMINI_GENERATION = {
    "presence_penalty": "presencePenalty",
    "frequency_penalty": "frequencyPenalty",
}
# By name, so that one cloud's library is not imported for another's sake.
_SIGN_IN_ERRORS = (
    "DefaultCredentialsError",
    "NoCredentialsError",
    "RefreshError",
    "SSOTokenLoadError",
    "TokenRetrievalError",
    "UnauthorizedSSOTokenError",
)
_CAUSES = {
    exceptions.ModelQuotaExceededError: Cause.QUOTA,
    exceptions.ModelContextWindowExceededError: Cause.OVERFLOW,
    exceptions.ModelNotFoundError: Cause.NOT_FOUND,
    exceptions.ModelUnavailableError: Cause.PASSING,
}
# The API version that Anthropic's library asks for by default takes these on no model.
_SAMPLING_NAMES = {"temperature", "top_p", "top_k"}
_VERSION_WITH_SAMPLING = {"anthropic-version": "2023-06-01"}
_CONVERSATION_FIELDS = {
    *("model", "messages", "input", "contents", "tools", "stream"),
    *("system", "instructions", "systemInstruction"),
}
_KEPT_WITH_PARTS = ("model_name", "provider_name", "canonical_system")


class Hosted:
    def __init__(
        self,
        endpoint: Endpoint,
        options: Options,
        parameters: Mapping[str, Any],
        seconds: float,
        on_deprecation: Callable[[str], None],
    ) -> None:
        self._wire = endpoint.wire
        self._names = _SETTING_NAMES[endpoint.wire]
        # Azure's filter also speaks through a refusal.
        self._refusals_are_words = endpoint.wire == "responses" and "azure" not in endpoint.provider
        self._headers = headers = dict(options.headers)
        if endpoint.wire == "bedrock" and endpoint.key:
            headers["Authorization"] = f"Bearer {endpoint.key}"
        self._fixed = {
            "cache": options.cache,
            "extra_headers": headers,
            "framing_announcement": "never",
        }
        self._checked: set[frozenset[str]] = set()
        self._cleanup = AsyncExitStack()
        self._latest_body = b"{}"
        try:
            body = _gemini_body(self._untranslated(parameters))
            self._model = Build(
                endpoint, seconds, body, self._cleanup, on_deprecation, self._note_body
            ).model()
        except Exception as problem:
            # The vendors' libraries share no error type for a profile or file they cannot use.
            raise Failure(401, f"{type(problem).__name__}: {problem}", sent=False) from None

    @property
    def claude_reply_limit(self) -> int | None:
        return cast(int | None, self._model.profile.get("anthropic_max_output_tokens"))

    async def send(self, request: Request, parameters: Mapping[str, Any], stream: bool) -> Answer:
        tools = ModelRequestParameters(
            function_tools=[
                ToolDefinition(
                    name=tool.name,
                    description=tool.description,
                    parameters_json_schema=dict(tool.parameters),
                    strict=False,
                )
                for tool in request.tools
            ]
        )
        settings = self._settings(parameters)
        history = _write_history(request.messages)
        try:
            self._refuse_silent_drops(parameters, settings, tools)
            response = await (_streamed if stream else model_request)(
                self._model, history, model_settings=settings, model_request_parameters=tools
            )
        except Failure:
            raise
        except Exception as problem:
            raise _as_failure(problem) from None
        if self._refusals_are_words and (words := (response.provider_details or {}).get("refusal")):
            response = replace(response, parts=[TextPart(words)], finish_reason="stop")
        return _read_response(response)

    def on_the_wire(self, parameters: Mapping[str, Any]) -> dict[str, Any]:
        body = json.loads(self._latest_body)
        body.get("toolConfig", {}).pop("tools", None)  # Bedrock keeps them there.
        return {name: value for name, value in body.items() if name not in _CONVERSATION_FIELDS}

    def _note_body(self, body: bytes) -> None:
        self._latest_body = body

    async def close(self) -> None:
        await self._cleanup.aclose()

    def _untranslated(self, parameters: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in parameters.items() if name not in self._names}

    def _settings(self, parameters: Mapping[str, Any]) -> ModelSettings:
        settings = dict(self._fixed)
        if self._wire == "anthropic" and not _SAMPLING_NAMES.isdisjoint(parameters):
            settings["extra_headers"] = _VERSION_WITH_SAMPLING | self._headers
        for name, value in parameters.items():
            if setting := self._names.get(name):
                settings[setting] = _translate(setting, value)
        if (body := self._untranslated(parameters)) and self._wire != "gemini":
            is_bedrock = self._wire == "bedrock"
            settings["bedrock_additional_model_requests_fields" if is_bedrock else "extra_body"] = (
                body
            )
        return cast(ModelSettings, settings)

    def _refuse_silent_drops(
        self, parameters: Mapping[str, Any], settings: ModelSettings, tools: ModelRequestParameters
    ) -> None:
        """pydantic-ai leaves out what it knows a model rejects. Report that as a server would."""
        if frozenset(parameters) in self._checked:
            return
        with warnings.catch_warnings(action="ignore"):
            kept, prepared = self._model.prepare_request(settings, tools)
        remaining = {*(kept or ()), *(["thinking"] if prepared.thinking is not None else [])}
        for name in parameters:
            setting = self._names.get(name)
            if (setting and setting not in remaining) or (name == "seed" and not setting):
                error = {"param": name, "message": f"{name} is not supported with these settings"}
                raise Failure(400, error, sent=False)
        self._checked.add(frozenset(parameters))


async def _streamed(model: Model, history: list[ModelMessage], **how: Any) -> ModelResponse:
    async with model_request_stream(model, history, **how) as stream:
        async for _ in stream:
            pass
    response = stream.get()
    if not (response.finish_reason or (response.provider_details or {}).get("finish_reason")):
        raise Failure(None, "the stream ended before the reply did")
    return response


def _translate(setting: str, value: Any) -> Any:
    if setting == "stop_sequences" and isinstance(value, str):
        return [value]
    if setting == "thinking" and value == "none":
        return False
    if setting == "seed":
        return value % 2**31
    if setting == "google_thinking_config" and "type" in value:
        if value["type"] == "disabled":
            return {"thinking_budget": 0}
        return {"thinking_budget": value.get("budget_tokens", -1), "include_thoughts": True}
    return value


def _gemini_body(extra: Mapping[str, Any]) -> dict[str, Any]:
    body = {name: value for name, value in extra.items() if name not in _GEMINI_GENERATION}
    if tuning := {key: extra[name] for name, key in _GEMINI_GENERATION.items() if name in extra}:
        body["generationConfig"] = tuning | body.get("generationConfig", {})
    return body


def _as_failure(problem: Exception) -> Failure:
    if isinstance(origin := _origin(problem), Failure):  # Ours, raised while the reply was read.
        return origin
    cause = next((cause for kind, cause in _CAUSES.items() if isinstance(problem, kind)), None)
    if is_malformed_call(problem):  # The library sees only a server's error, or a broken stream.
        cause = Cause.MALFORMED
    if isinstance(problem, exceptions.ModelHTTPError):
        body = problem.body or problem.message
        return Failure(problem.status_code, body, retry_after=problem.retry_after, cause=cause)
    if isinstance(problem, exceptions.ModelConnectionError):
        connected = problem.phase not in ("pool", "connect")
        timed_out = connected and isinstance(problem, exceptions.ModelTimeoutError)
        cause = Cause.TIMEOUT if timed_out else None
        return Failure(None, _with_origin(problem), connected=connected, cause=cause)
    if isinstance(problem, exceptions.UserError):
        return Failure(400, str(problem), sent=False)
    if type(problem).__name__ in _SIGN_IN_ERRORS and not getattr(problem, "retryable", False):
        return Failure(401, str(problem), sent=False)
    if isinstance(problem, exceptions.ModelRequestRejectedError):
        return Failure(400, problem.body or str(problem), cause=cause)
    # Cut-off and malformed bodies surface as all sorts of errors from the vendors' libraries.
    return Failure(None, _with_origin(problem), cause=cause)


def _with_origin(problem: BaseException) -> str:
    """The libraries say "Connection error", and leave the reason in the error that caused it."""
    both = problem, _origin(problem)
    return " ".join(dict.fromkeys(f"{type(one).__name__}: {one}" for one in both))


def _origin(problem: BaseException) -> BaseException:
    while problem.__cause__:
        problem = problem.__cause__
    return problem


def _write_history(messages: Sequence[ChatMessage]) -> list[ModelMessage]:
    history: list[ModelMessage] = []
    for message in messages:
        if message.role == "assistant":
            history.append(_write_reply(message))
        elif history and isinstance(last := history[-1], ModelRequest):
            last.parts = [*last.parts, _write_part(message)]
        else:
            history.append(ModelRequest([_write_part(message)]))
    return history


def _write_part(message: ChatMessage) -> ModelRequestPart:
    text = without_surrogates(message.text)
    if message.answers:
        return ToolReturnPart(message.answers.name, text, message.answers.id)
    return SystemPromptPart(text) if message.role == "system" else UserPromptPart(text)


def _write_reply(message: ChatMessage) -> ModelResponse:
    """The reply as it came, with the text and calls that the caller kept of it."""
    response = ModelResponse([])
    if isinstance(message.native, dict) and "parts" in message.native:  # Not another route's.
        stored = ModelMessagesTypeAdapter.validate_python([{**message.native, "kind": "response"}])
        response = cast(ModelResponse, stored[0])
    same_text = split_thinking(_text_of(response))[0] == message.text
    calls = deque(message.calls)
    parts: list[ModelResponsePart] = []
    for part in response.parts:
        if isinstance(part, TextPart):
            if same_text and part.content.strip():  # Anthropic refuses a blank block.
                parts.append(part)
        elif not isinstance(part, ToolCallPart):
            parts.append(part)
        elif calls:
            call = calls.popleft()
            part.args, part.tool_call_id = sendable_arguments(call.arguments), call.id
            parts.append(part)
    parts += [
        ToolCallPart(call.name, sendable_arguments(call.arguments), call.id) for call in calls
    ]
    if message.text.strip() and not same_text:
        position = sum(not isinstance(part, ToolCallPart) for part in parts)
        parts.insert(position, TextPart(without_surrogates(message.text)))
    return replace(response, parts=parts)


def _text_of(response: ModelResponse) -> str:
    """The Responses API can put commentary on its own work before the final answer."""
    texts = [part for part in response.parts if isinstance(part, TextPart)]
    final = [p for p in texts if (p.provider_details or {}).get("phase") != "commentary"]
    # Parts with one id are pieces of one message.
    messages = groupby(final or texts, key=lambda part: part.id)
    return "\n\n".join("".join(part.content for part in parts) for _, parts in messages)


def _read_response(response: ModelResponse) -> Answer:
    if not (response.parts or response.finish_reason or response.usage.input_tokens):
        raise Failure(None, "the answer holds no reply")
    text, thinking = split_thinking(without_surrogates(_text_of(response)))
    calls = [
        ChatCall(part.tool_call_id, without_surrogates(part.tool_name), arguments_text(part.args))
        for part in response.tool_calls
    ]
    has_state = any(isinstance(p, ThinkingPart) or p.provider_details for p in response.parts)
    usage, details = response.usage, response.provider_details or {}
    reasons = response.finish_reason, details.get("finish_reason"), details.get("block_reason")
    tokens = Tokens(
        usage.input_tokens, usage.output_tokens, usage.cache_read_tokens, usage.cache_write_tokens
    )
    return Answer(
        text,
        calls,
        _native(response) if thinking or has_state else None,
        truncated=response.finish_reason == "length",
        tokens=tokens if tokens.input or tokens.output else None,
        model=response.model_name,
        ending=", ".join(dict.fromkeys(filter(None, reasons))),
    )


def _native(response: ModelResponse) -> Any:
    parts = [
        {name: value for name, value in vars(part).items() if value is not None}
        for part in response.parts
    ]
    kept = {name: value for name in _KEPT_WITH_PARTS if (value := getattr(response, name))}
    return to_jsonable_python(without_surrogates({**kept, "parts": parts}), bytes_mode="base64")
