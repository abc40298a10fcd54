"""OpenAI's Realtime protocol, in its generally available form."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from duetbench._core.episode.events import Message, Result
from duetbench._core.episode.view import View
from duetbench._core.errors import InputError
from duetbench._players.models.failures import Failure
from duetbench._players.models.repair import sendable_arguments
from duetbench._voice.agent import Recognition
from duetbench._voice.realtime.costs import UNCOUNTED, AudioPrices, AudioTokens, usage_of
from duetbench._voice.realtime.replies import SpokenReply
from duetbench._voice.realtime.session import (
    CallerAudio,
    Json,
    ReplyFailed,
    Session,
    at,
    decoded,
    encoded,
    merged,
    text_of,
)

_TURNS = "audio.input.turn_detection"
_TIDYING = "tidy_"
"""Prefix for the ids of our optional events. An error about one of those is ignored."""
_BLOCKED = re.compile(r"content.(policy|filter)|moderation|safety")


class OpenAiSession(Session):
    PATH = "/realtime"
    FIXED = (
        *("type", "model", "instructions", "prompt", "tools", "output_modalities"),
        *("audio.input.format", "audio.output.format"),
    )

    def __init__(
        self, view: View, model: str, settings: Mapping[str, Any], prices: AudioPrices | None
    ) -> None:
        super().__init__(view, model, settings, prices)
        self._items: dict[str, SpokenReply] = {}
        self._turns: dict[str, CallerAudio] = {}
        self._origin_ms = 0
        """The time on the line's clock at which the server's audio clock is 0."""
        self._speech_from_ms: int | None = None
        self._expected = self._active = self._interrupted = False
        self._tidied = 0

    @staticmethod
    def settings(voice: str | None, given: Mapping[str, Any]) -> Json:
        heard = {
            "format": {"type": "audio/pcmu"},
            "turn_detection": {"type": "server_vad"},
            "transcription": {"model": "gpt-transcribe"},
        }
        said = {"format": {"type": "audio/pcmu"}} | ({"voice": voice} if voice else {})
        audio = {"input": heard, "output": said}
        ours = {"type": "realtime", "output_modalities": ["audio"], "audio": audio}
        settings = merged(ours, given)
        if not at(settings, _TURNS) or at(settings, f"{_TURNS}.create_response") is False:
            raise InputError(
                f"--agent-args: the agent must take its own turns, so session.{_TURNS} and its "
                "create_response cannot be switched off."
            )
        return settings

    @staticmethod
    def credentials(key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"}

    @staticmethod
    def query(model: str) -> dict[str, str]:
        return {"model": model}

    def receive(self, event: Json) -> None:
        kind = event["type"]
        if kind.startswith("response."):
            self.waited_ms = 0
        match kind:
            case "session.updated" if not self.ready:
                self.ready, self._origin_ms = True, self._sent_ms
                self._outbox += map(_creation, self._rebuilt())
            case "input_audio_buffer.speech_started":
                self._speech_started(event)
            case "input_audio_buffer.speech_stopped":
                self._speech_stopped(event)
            case "conversation.item.input_audio_transcription.completed":
                turn = self._turns.get(event["item_id"])
                span = (turn.start_ms, turn.end_ms) if turn else None
                self._recognised.append(Recognition(text_of(event["transcript"]).strip(), span))
            case "response.created":
                self._active = True
                self._expected = self._interrupted = self._wants_reply = False
            case "response.output_audio.delta":
                self._item(event).playback.audio += decoded(event["delta"])
            case "response.output_audio_transcript.delta":
                self._item(event).transcript += text_of(event["delta"])
            case "response.output_audio_transcript.done":
                self._item(event).transcript = text_of(event["transcript"])
            case "response.output_item.done" if reply := self._items.get(at(event, "item.id")):
                reply.playback.complete = True
            case "response.done":
                self._response_done(event["response"])
            case "response.audio.delta":
                raise Failure(400, "it speaks the beta protocol", sent=False)
            case "error":
                self._error(event["error"])

    @property
    def _owed(self) -> bool:
        return self._expected or self._active

    def _reset(self) -> Json:
        if self._active:
            self.usage += UNCOUNTED
        self._items, self._turns, self._speech_from_ms = {}, {}, None
        self._expected = self._active = self._interrupted = False
        tools = [
            {
                "type": "function",
                "name": tool.name,
                "description": tool.description,
                "parameters": tool.parameters,
            }
            for tool in self._view.tools
        ]
        session = {**self._settings, "instructions": self._view.prompt, "tools": tools}
        return {"type": "session.update", "session": session}

    def _respond(self, results: list[Result]) -> None:
        for item_id, reply in self._items.items():
            if reply.cut and reply.playback.audio and not reply.truncated:
                place = {"content_index": 0, "audio_end_ms": reply.playback.played_ms}
                self._tidy("truncate", item_id, **place)
                reply.truncated = True
        for result in results:
            call_id = self._their_ids[result.call.id] or result.call.id
            self._outbox.append(_creation(_output(call_id, result)))
            self._wants_reply = True
        # While the caller speaks there is no need to ask: the end of their turn brings a reply.
        busy = self._owed or self._calls or self._speech_from_ms is not None
        if self._wants_reply and not busy:
            self._outbox.append({"type": "response.create"})
            self._wants_reply, self._expected = False, True

    def _audio_message(self, audio: bytes) -> Json:
        return {"type": "input_audio_buffer.append", "audio": encoded(audio)}

    def _item(self, event: Json) -> SpokenReply:
        if (item_id := event["item_id"]) not in self._items:
            self._items[item_id] = SpokenReply(cut=True) if self._interrupted else self._new_reply()
        return self._items[item_id]

    def _speech_started(self, event: Json) -> None:
        self._speech_from_ms = self._on_our_clock(event.get("audio_start_ms"))
        self._expected = False
        if at(self._settings, f"{_TURNS}.interrupt_response") is not False:
            self._replies.flush()
            self._interrupted = self._active

    def _speech_stopped(self, event: Json) -> None:
        start = self._kept_ms if self._speech_from_ms is None else self._speech_from_ms
        self._kept_ms = self._on_our_clock(event.get("audio_end_ms"))
        self._speech_from_ms, self._expected = None, not self._active
        if start < self._kept_ms:
            self._history.append(turn := CallerAudio(start, self._kept_ms))
            self._turns[event.get("item_id", "")] = turn

    def _on_our_clock(self, ms: int | None) -> int:
        return self._now_ms if ms is None else min(self._origin_ms + max(int(ms), 0), self._now_ms)

    def _response_done(self, response: Json) -> None:
        self._active = self._interrupted = False
        for reply in self._items.values():
            reply.playback.complete = True
        status, error = response.get("status"), at(response, "status_details.error") or {}
        self._count(response.get("usage"))
        # A cancelled response also lists its tool calls as done. Those must not be run.
        stands = status in ("completed", None) or (
            at(response, "status_details.reason") == "max_output_tokens"
        )
        for item in response.get("output") or ():
            if item.get("type") == "function_call" and stands:
                self._add_tool_call(
                    item.get("name"), item.get("arguments") or "", item.get("call_id")
                )
            elif item.get("type") == "function_call":
                self._tidy("delete", item["id"])  # Or the model would wait for its result.
        # A reply that was filtered is the agent's doing, and is not asked for again.
        if status == "failed" and not _BLOCKED.search(_codes(error)):
            self._wants_reply = True
            raise ReplyFailed(_status(error), error or "the response failed")
        self.answered += status != "cancelled"

    def _count(self, usage: Json | None) -> None:
        if not usage or usage.get("input_tokens") is None or usage.get("output_tokens") is None:
            self.usage += UNCOUNTED
            return

        def tokens(total: str, parts: str) -> AudioTokens:
            paths = total, f"{parts}.audio_tokens", f"{parts}.text_tokens"
            return AudioTokens.of(*(at(usage, path) for path in paths))

        cached = "input_token_details.cached_tokens"
        self.usage += usage_of(
            tokens("input_tokens", "input_token_details"),
            tokens(cached, f"{cached}_details"),
            tokens("output_tokens", "output_token_details"),
            self._prices,
        )

    def _error(self, error: Json) -> None:
        if error.get("code") == "conversation_already_has_active_response":
            self._expected, self._wants_reply = False, True
        elif not (error.get("event_id") or "").startswith(_TIDYING):
            raise Failure(_status(error), error)

    def _tidy(self, verb: str, item_id: str, **fields: int) -> None:
        self._tidied += 1
        event = {"type": f"conversation.item.{verb}", "event_id": f"{_TIDYING}{self._tidied}"}
        self._outbox.append({**event, "item_id": item_id, **fields})

    def _rebuilt(self) -> Iterator[Json]:
        """The conversation so far. The model hears the caller's own audio again."""
        for step, entry in enumerate(self._history):
            match entry:
                case CallerAudio(start, end):
                    audio = encoded(self._between(start, end))
                    yield _message("user", {"type": "input_audio", "audio": audio})
                case SpokenReply(heard=words) | Message(side="agent", text=words) if words:
                    yield _message("assistant", {"type": "output_text", "text": words})
                case Result(call=call):
                    made = {"name": call.name, "arguments": sendable_arguments(call.json)}
                    yield {"type": "function_call", "call_id": f"earlier_{step}", **made}
                    yield _output(f"earlier_{step}", entry)


def _creation(item: Json) -> Json:
    return {"type": "conversation.item.create", "item": item}


def _message(role: str, content: Json) -> Json:
    return {"type": "message", "role": role, "content": [content]}


def _output(call_id: str, result: Result) -> Json:
    return {"type": "function_call_output", "call_id": call_id, "output": result.text}


def _codes(error: Json) -> str:
    return f"{error.get('type')} {error.get('code')}"


def _status(error: Json) -> int:
    """The HTTP status that the same error has outside a WebSocket."""
    codes = _codes(error)
    if re.search("api_key|authenticat", codes):
        return 401
    if "rate_limit" in codes:
        return 429
    return 400 if "invalid_request" in codes and "session_expired" not in codes else 500
