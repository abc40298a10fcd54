"""Sends a request once, and adapts later requests to what the server rejected."""

import asyncio
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from duetbench._core.usage import Usage
from duetbench._players.models.backend import STREAM_PATIENCE, Answer, Backend
from duetbench._players.models.chat import ChatMessage, Request
from duetbench._players.models.diagnosis import PARSER_ADVICE
from duetbench._players.models.endpoint import Endpoint
from duetbench._players.models.failures import Cause, Failure, failure_in_ending
from duetbench._players.models.options import Options
from duetbench._players.models.parameters import TOKEN_LIMITS, Parameters
from duetbench._players.models.prices import presumed_usage, usage_of
from duetbench._players.models.profiles import takes_tools_only_over_responses
from duetbench._players.models.repair import has_tool_markup

_FILLER = ChatMessage("user", "(start)")
_NEWEST_CLAUDE_REPLY_LIMIT = 128_000
_GATEWAY_SECONDS = 30
"""A connection that breaks after so long was probably closed by a gateway for being silent."""


@dataclass(slots=True)
class RequestAttempt:
    """One request as it was sent, and what came of it."""

    request: Request
    parameters: Mapping[str, Any]
    endpoint: Endpoint
    streamed: bool
    outcome: Answer | Failure
    usage: Usage


class Sender:
    """Knows the route and the settings that the model has turned out to need."""

    def __init__(
        self,
        role: str,
        endpoint: Endpoint,
        options: Options,
        parameters: Parameters,
        timeout: float,
        proxy: str | None,
        warn: Callable[[str], None],
    ) -> None:
        self.endpoint = self._as_named = endpoint
        self.role, self.options, self.parameters = role, options, parameters
        self.timeout, self._proxy, self.warn = timeout, proxy, warn
        self._warned: set[str] = set()
        self._backends: dict[str, Backend] = {}
        self._user_first = endpoint.wire in ("anthropic", "gemini", "bedrock")
        self._may_reroute = self._may_ask_profile = endpoint.wire == "chat"
        # Streaming costs CPU, and many servers parse streamed calls less well. So it is for
        # Claude, whose provider asks for it, and for models that have been too slow without.
        self._streams = endpoint.is_claude and endpoint.wire != "chat"
        self._has_streamed = self._refuses_streams = False
        self.accepted: set[str] = set()
        """The parameters that have been in a request that got a reply."""
        self.spent = Usage()

    async def attempt(
        self, request: Request, *, seconds: float | None = None, reply_tokens: int | None = None
    ) -> RequestAttempt:
        """`reply_tokens` replaces the limit on the reply's length, and 0 removes it."""
        if request.tools and self._may_ask_profile:
            self._may_ask_profile = False
            if takes_tools_only_over_responses(self.endpoint, self.parameters.values):
                self.endpoint = self.endpoint.over_responses()
        request = self._as_sent(request)
        made = partial(RequestAttempt, request, endpoint=self.endpoint, streamed=self._streams)
        try:
            backend = self._backend()
        except Failure as failure:
            return made({}, outcome=failure, usage=Usage())
        parameters = self.parameters.for_request(request, self.endpoint)
        if reply_tokens is not None:
            self._limit_reply(parameters, reply_tokens)
        outcome, usage = await self._send(backend, request, parameters, seconds)
        self.spent += usage
        return made(parameters, outcome=outcome, usage=usage)

    def adapt(self, attempt: RequestAttempt) -> bool:
        """Change later requests to meet the server's complaint, if it is one we may give in to."""
        failure, sent = attempt.outcome, attempt.parameters
        assert isinstance(failure, Failure)
        if self._reroute(attempt.endpoint, failure):
            return True
        if attempt.streamed and self._stop_streaming(failure):
            return True
        if failure.wants_user_first and _missing_user_turn(attempt.request) is not None:
            self._user_first = True
            self._warn_once("filler", f"needs a user turn first, so {_FILLER.text!r} is sent.")
            return True
        ours = self.parameters.reply_limit and "max_tokens" not in self.parameters.values
        if ours and (limit := failure.reply_limit) and limit < sent.get("max_tokens", 0):
            self.parameters.reply_limit = limit
            return True
        blamed = failure.blames(sent)
        if "max_tokens" in blamed and "max_completion_tokens" in failure.message:
            self.parameters.rename("max_tokens", "max_completion_tokens")
            if "max_completion_tokens" in self.parameters.values:
                return True
        name = next((name for name in blamed if not self.parameters.is_firm(name)), None)
        if name and name not in self.parameters.omitted:
            self.parameters.omitted.append(name)
            # A default that was never sent needs no warning.
            if failure.sent or name in self.options.parameters:
                self._warn_once(name, f"does not take {name} as we set it, so it is left out.")
        return name is not None

    def start_streaming(self) -> None:
        self._streams = not self._refuses_streams

    def on_the_wire(self, attempt: RequestAttempt) -> dict[str, Any]:
        return self._backends[attempt.endpoint.wire].on_the_wire(attempt.parameters)

    async def close(self) -> None:
        while self._backends:
            await self._backends.popitem()[1].close()

    def _backend(self) -> Backend:
        endpoint = self.endpoint
        if endpoint.wire not in self._backends:
            self._backends[endpoint.wire] = self._open(endpoint)
        return self._backends[endpoint.wire]

    def _open(self, endpoint: Endpoint) -> Backend:
        if endpoint.wire == "chat":
            from duetbench._players.models.completions import Completions

            return Completions(endpoint, self.options.headers, self._proxy, self.timeout)
        from duetbench._players.models.hosted import Hosted

        notify = partial(self._warn_once, "deprecated")
        hosted = Hosted(endpoint, self.options, self.parameters.values, self.timeout, notify)
        if endpoint.is_claude and not self.parameters.reply_limit:
            # Claude needs a limit, thinking included. If ours is too high, it names its own.
            self.parameters.reply_limit = hosted.claude_reply_limit or _NEWEST_CLAUDE_REPLY_LIMIT
        return hosted

    def _as_sent(self, request: Request) -> Request:
        if not self.options.return_reasoning:
            plain = [replace(m, native=None) if m.native else m for m in request.messages]
            request = replace(request, messages=plain)
        if self._user_first and (gap := _missing_user_turn(request)) is not None:
            messages = request.messages
            request = replace(request, messages=[*messages[:gap], _FILLER, *messages[gap:]])
        return request

    def _limit_reply(self, parameters: dict[str, Any], tokens: int) -> None:
        name = next((name for name in TOKEN_LIMITS if name in parameters), "max_tokens")
        for limit in TOKEN_LIMITS:
            parameters.pop(limit, None)
        if tokens and name not in self.parameters.omitted:
            parameters[name] = tokens

    async def _send(
        self,
        backend: Backend,
        request: Request,
        parameters: Mapping[str, Any],
        seconds: float | None,
    ) -> tuple[Answer | Failure, Usage]:
        streams, started = self._streams, time.perf_counter()
        seconds = seconds or self.timeout * (STREAM_PATIENCE if streams else 1)
        try:
            async with asyncio.timeout(seconds):
                answer = await backend.send(request, parameters, streams)
        except TimeoutError:
            failure = Failure(None, f"no answer within {seconds:g} seconds", cause=Cause.TIMEOUT)
        except Failure as caught:
            failure = caught
        except asyncio.CancelledError:
            self.spent += self._presumed(request, time.perf_counter() - started)
            raise
        else:
            self._has_streamed |= streams
            self.accepted.update(parameters)
            return self._read(request, answer, time.perf_counter() - started)
        waited = time.perf_counter() - started
        broke_off = failure.connected and failure.status in (None, 408, 502, 504, 524)
        if broke_off and failure.cause is Cause.PASSING and waited >= _GATEWAY_SECONDS:
            failure.cause = Cause.TIMEOUT
        if failure.cause in (Cause.TIMEOUT, Cause.TOO_LONG, Cause.MALFORMED):
            return failure, self._presumed(request, waited)
        return failure, Usage(requests=1, seconds=waited) if failure.sent else Usage()

    def _read(
        self, request: Request, answer: Answer, seconds: float
    ) -> tuple[Answer | Failure, Usage]:
        usage = usage_of(answer, self.endpoint, self.options.prices, seconds)
        if usage.unpriced and answer.tokens:
            self._warn_once(
                "cost",
                "has no known price, so its cost is unknown. Give dollars per million tokens: "
                f"""--{self.role}-args '{{"prices": {{"input": 2, "output": 8}}}}'.""",
            )
        elif usage.unpriced:
            self._warn_once("cost", "replied without token counts, so its cost is unknown.")
            usage = replace(self._presumed(request, seconds), replies=1, unpriced=1)
        if failure := failure_in_ending(answer.ending, empty=not (answer.text or answer.calls)):
            return failure, replace(usage, replies=0)
        if request.tools and not answer.calls and has_tool_markup(answer.text):
            self._warn_once("markup", f"wrote a tool call as plain text. {PARSER_ADVICE}")
        return answer, usage

    def _presumed(self, request: Request, seconds: float) -> Usage:
        return presumed_usage(request, self.endpoint, self.options.prices, seconds)

    def _reroute(self, tried: Endpoint, failure: Failure) -> bool:
        """Switch between Chat Completions and Responses if the server's error calls for it."""
        if tried is not self.endpoint:
            return True  # Another request has changed the route since this one left.
        if not self._may_reroute:
            return False
        if tried.wire == "chat" and failure.wants_responses:
            self.endpoint, self._may_reroute = tried.over_responses(), False
        elif tried.wire == "responses" and failure.cause is Cause.NOT_FOUND:
            self.endpoint = self._as_named  # A gateway may have no such route.
        return tried is not self.endpoint

    def _stop_streaming(self, failure: Failure) -> bool:
        """Turn streaming off, if it has never worked here and this failure points to it."""
        refused = bool(failure.blames(["stream", "stream_options", "streaming"])) or bool(
            failure.cause is Cause.KEY and "ResponseStream" in failure.message  # An AWS permission.
        )
        unreadable = failure.status is None and failure.connected and failure.cause is Cause.PASSING
        if self._has_streamed or not (refused or unreadable):
            return False
        self._streams = False
        self._refuses_streams |= refused
        return True

    def _warn_once(self, topic: str, what: str) -> None:
        if topic not in self._warned:
            self._warned.add(topic)
            self.warn(f"The {self.role} model {self.endpoint.model} {what}")


def _missing_user_turn(request: Request) -> int | None:
    """The position after the system messages, unless a user message stands there."""
    for position, message in enumerate(request.messages):
        if message.role != "system":
            return None if message.role == "user" else position
    return len(request.messages)
