"""Google's Gemini Live protocol, as the Gemini API speaks it."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from duetbench._core.episode.events import Message, Result
from duetbench._core.episode.view import View
from duetbench._core.errors import InputError
from duetbench._core.world.tools import ToolSpec
from duetbench._players.models.failures import failure_in_success
from duetbench._voice.agent import RATE, Recognition
from duetbench._voice.audio import Resampler, from_pcm, from_ulaw, to_pcm, to_ulaw
from duetbench._voice.realtime.costs import UNCOUNTED, AudioPrices, AudioTokens, usage_of
from duetbench._voice.realtime.replies import SpokenReply
from duetbench._voice.realtime.schemas import for_gemini
from duetbench._voice.realtime.session import Json, Session, at, decoded, encoded, merged, text_of

_INPUT_RATE = 16_000
_OUTPUT_RATE = 24_000
_USAGE_WAIT_MS = 600
_CONNECTED = "[The call has connected.]"
_GO_ON = "[The line dropped for a moment. Go on.]"


class GeminiSession(Session):
    PATH = "/ws/google.ai.generativelanguage.v1beta.GenerativeService.BidiGenerateContent"
    FIXED = (
        *("model", "systemInstruction", "tools", "sessionResumption", "historyConfig"),
        "generationConfig.responseModalities",
    )

    def __init__(
        self, view: View, model: str, settings: Mapping[str, Any], prices: AudioPrices | None
    ) -> None:
        super().__init__(view, model, settings, prices)
        self._behaviour = _behaviour(model, settings)
        self._upsample = Resampler(RATE, _INPUT_RATE)
        self._downsample = Resampler(_OUTPUT_RATE, RATE)
        self._odd_byte = b""
        self._reply: SpokenReply | None = None
        self._turn_at: int | None = None
        """Where in the history the model's turn began, for as long as it lasts."""
        self._generating = self._interrupted = self._counted = False
        self._usage_due_ms: int | None = None
        self._hearing = ""
        self._pending: set[str] = set()
        self._handle: str | None = None
        """Gemini's token for resuming. Kept only while it covers the whole conversation."""
        self._handle_ms = 0
        self._asked_ms = self._answered_ms = 0
        """The caller's audio between these is what the model's latest turn answers."""
        self._resuming = self._leaving = False

    @staticmethod
    def settings(voice: str | None, given: Mapping[str, Any]) -> Json:
        speech = {"speechConfig": {"voiceConfig": {"prebuiltVoiceConfig": {"voiceName": voice}}}}
        ours = {
            "generationConfig": {"responseModalities": ["AUDIO"]} | (speech if voice else {}),
            "inputAudioTranscription": {},
            "outputAudioTranscription": {},
            # Without this a session ends after 15 minutes.
            "contextWindowCompression": {"slidingWindow": {}},
        }
        settings = merged(ours, given)
        if any("_" in name for name in settings):
            raise InputError("--agent-args: write the names in session in camelCase.")
        if at(settings, "realtimeInputConfig.automaticActivityDetection.disabled"):
            raise InputError(
                "--agent-args: the agent must take its own turns, so automaticActivityDetection "
                "cannot be disabled."
            )
        if "outputAudioTranscription" not in settings:
            raise InputError("--agent-args: outputAudioTranscription is needed for grading.")
        return settings

    @staticmethod
    def credentials(key: str) -> dict[str, str]:
        return {"x-goog-api-key": key}

    @property
    def wants_to_move(self) -> bool:
        return bool(self._leaving and self._handle and not (self._replies or self._hearing))

    def receive(self, event: Json) -> None:
        if "error" in event:
            raise failure_in_success(event)
        if "setupComplete" in event and not self.ready:
            self._set_up()
        if at(event, "voiceActivity.type") == "ACTIVITY_START":
            self._caller_starts()
        content = event.get("serverContent") or {}
        self._content(content)
        for call in at(event, "toolCall.functionCalls") or ():
            self._tool_call(call)
        self._withdraw(at(event, "toolCallCancellation.ids") or [])
        if usage := event.get("usageMetadata"):
            self._count(usage)
        if content.get("turnComplete"):
            self.garbled |= content.get("turnCompleteReason") == "MALFORMED_FUNCTION_CALL"
            self._end_turn()
        update = event.get("sessionResumptionUpdate") or {}
        idle = self._turn_at is None and not (self._pending or self._generating)
        if update.get("resumable") and update.get("newHandle") and idle:
            self._handle, self._handle_ms = update["newHandle"], self._now_ms
        self._leaving |= "goAway" in event

    @property
    def _owed(self) -> bool:
        return self._generating

    def _reset(self) -> Json:
        if self._resuming or self._wants_reply:  # It was refused, or covers words never played.
            self._handle = None
        if self._usage_due_ms is not None or (self._turn_at is not None and not self._counted):
            self.usage += UNCOUNTED
        self._resuming = self._handle is not None
        self._kept_ms = self._handle_ms if self._resuming else self._answered_ms
        self._reply, self._turn_at, self._usage_due_ms = None, None, None
        self._generating = self._interrupted = self._counted = self._leaving = False
        self._hearing, self._odd_byte, self._pending = "", b"", set()
        setup = {
            **self._settings,
            "model": self._model if "/" in self._model else f"models/{self._model}",
            "systemInstruction": {"parts": [{"text": self._view.prompt}]},
            "sessionResumption": {"handle": self._handle} if self._resuming else {},
        }
        if self._view.tools:
            declared = [_declared(tool) | self._behaviour for tool in self._view.tools]
            setup["tools"] = [{"functionDeclarations": declared}]
        return {"setup": setup}

    def _respond(self, results: list[Result]) -> None:
        if self._usage_due_ms is not None and self._now_ms >= self._usage_due_ms:
            self._give_up_on_usage()
        responses = []
        for result in results:
            if result.call.id in self._pending:
                self._pending.remove(result.call.id)
                outcome = {"error" if result.error else "output": result.text}
                their_id = self._their_ids[result.call.id]
                named = {"name": result.call.name} | ({"id": their_id} if their_id else {})
                responses.append({**named, "response": outcome})
        if responses:
            self._outbox.append({"toolResponse": {"functionResponses": responses}})
            self._finish_reply()
            self._reply, self._generating = None, True

    def _audio_message(self, audio: bytes) -> Json:
        data = encoded(to_pcm(self._upsample(from_ulaw(audio))))
        blob = {"mimeType": f"audio/pcm;rate={_INPUT_RATE}", "data": data}
        return {"realtimeInput": {"audio": blob}}

    def _set_up(self) -> None:
        if not self._resuming:
            lines = [*self._retold(), *([("user", _GO_ON)] if self._wants_reply else [])]
            turns = [
                {"role": role, "parts": [{"text": text} for _, text in run]}
                for role, run in groupby(lines, key=lambda line: line[0])
            ]
            content = {"turns": turns, "turnComplete": self._wants_reply}
            self._outbox.append({"clientContent": content})
        self._generating = self._wants_reply
        self.ready, self._resuming, self._wants_reply = True, False, False

    def _retold(self) -> Iterator[tuple[str, str]]:
        """The conversation so far as text, since not every model takes earlier calls or audio."""
        yield "user", _CONNECTED
        for entry in self._history:
            match entry:
                case SpokenReply(heard=words) | Message(side="agent", text=words) if words:
                    yield "model", words
                case Message(side="customer", text=words) if words:
                    yield "user", words
                case Result(call=call, text=text):
                    yield "user", f"[You called {call}, which returned: {text}]"

    def _content(self, content: Json) -> None:
        self._hearing += text_of(at(content, "inputTranscription.text") or "")
        if content.get("interrupted"):
            self._replies.flush()
            self._reply, self._generating = None, False
            self._interrupted = self._turn_at is not None
        if self._interrupted:  # What is left of this turn is late.
            return
        for part in at(content, "modelTurn.parts") or ():
            self._model_acts()
            if (at(part, "inlineData.mimeType") or "").startswith("audio/pcm"):
                self._sound(part["inlineData"])
        if words := at(content, "outputTranscription.text"):
            self._words(text_of(words))
        if content.get("generationComplete"):
            self._finish_reply()

    def _caller_starts(self) -> None:
        """Stop playback. The server sends no interruption if it thinks the reply has ended.

        That happens because our clock stops while the caller's player thinks, and the server's runs
        on.
        """
        yields = at(self._settings, "realtimeInputConfig.activityHandling") != "NO_INTERRUPTION"
        if yields and self._turn_at is None:
            self._replies.flush()
            self._reply = None

    def _model_acts(self) -> None:
        self._generating, self.waited_ms = True, 0
        if self._turn_at is None:
            if self._usage_due_ms is not None:
                self._give_up_on_usage()
            self._recognise()
            self._turn_at, self._handle, self._reply = len(self._history), None, None
            self._asked_ms, self._answered_ms = self._answered_ms, self._now_ms

    def _sound(self, blob: Json) -> None:
        if not re.fullmatch(rf"audio/pcm(;\s*rate={_OUTPUT_RATE})?", blob["mimeType"]):
            raise ValueError("another sample rate")
        if not self._reply or self._reply.playback.complete:
            self._reply = self._new_reply()
        data = self._odd_byte + decoded(blob.get("data", ""))
        self._odd_byte = data[len(data) // 2 * 2 :]
        self._reply.playback.audio += to_ulaw(self._downsample(from_pcm(data)))

    def _words(self, words: str) -> None:
        """Add transcript, which can arrive before its audio, or even after that has been played."""
        if not self._reply or self._reply.over:
            trailing = self._reply is not None and self._turn_at is not None
            if not trailing:
                self._model_acts()
            self._reply = self._new_reply()
            self._reply.trailing = self._reply.playback.complete = trailing
        self._reply.transcript += words

    def _finish_reply(self) -> None:
        self._generating = False
        if self._reply:
            self._reply.playback.complete = True

    def _tool_call(self, call: Json) -> None:
        self._model_acts()
        self._finish_reply()
        arguments = "" if call.get("args") is None else json.dumps(call["args"])
        self._add_tool_call(call.get("name"), arguments, call.get("id"))
        self._pending.add(self._calls[-1].id)

    def _withdraw(self, ids: list[str]) -> None:
        withdrawn = [ours for ours, theirs in self._their_ids.items() if theirs in ids]
        self._cancelled += withdrawn
        self._pending -= set(withdrawn)

    def _end_turn(self) -> None:
        self._finish_reply()
        if not self._interrupted:  # Otherwise the words so far begin the caller's next turn.
            self._recognise()
            self.answered += 1
        if self._turn_at is not None and not self._counted:
            self._usage_due_ms = self._now_ms + _USAGE_WAIT_MS
        self._turn_at, self._interrupted, self._counted, self._odd_byte = None, False, False, b""

    def _recognise(self) -> None:
        """Words that come during the model's turn belong to the caller's turn before it."""
        words, self._hearing = self._hearing.strip(), ""
        if not words:
            return
        place, start_ms = len(self._history), self._answered_ms
        if self._turn_at is not None:
            place, start_ms = self._turn_at, self._asked_ms
        self._recognised.append(Recognition(words, (start_ms, self._now_ms)))
        self._history.insert(place, Message("customer", words))

    def _give_up_on_usage(self) -> None:
        self.usage += UNCOUNTED
        self._usage_due_ms = None

    def _count(self, usage: Json) -> None:
        def tokens(total: str, details: str, more_text: str = "") -> AudioTokens:
            parts = {p.get("modality"): p.get("tokenCount", 0) for p in usage.get(details) or ()}
            counted = AudioTokens.of(usage.get(total), parts.get("AUDIO"), parts.get("TEXT"))
            return AudioTokens(counted.total + int(usage.get(more_text) or 0), counted.audio)

        if usage.get("promptTokenCount") is None:
            return
        self.usage += usage_of(
            tokens("promptTokenCount", "promptTokensDetails", "toolUsePromptTokenCount"),
            tokens("cachedContentTokenCount", "cacheTokensDetails"),
            tokens("responseTokenCount", "responseTokensDetails", "thoughtsTokenCount"),
            self._prices,
        )
        self._counted, self._usage_due_ms = self._turn_at is not None, None


def _behaviour(model: str, settings: Mapping[str, Any]) -> Json:
    """The tool setting that makes a model wait for results, where it needs and accepts one."""
    from pydantic_ai.profiles.google import google_realtime_model_profile

    profile: Json = dict(google_realtime_model_profile(model))
    level = at(settings, "generationConfig.thinkingConfig.thinkingLevel")
    # At a thinking level that its profile does not list, a model rejects BLOCKING.
    profiled = not level or str(level).upper() in profile.get("google_thinking_levels", ())
    can_block = profiled and profile.get("async_tool_call_mode") != "always"
    needed = profile.get("google_async_tool_calls_by_default")
    return {"behavior": "BLOCKING"} if needed and can_block else {}


def _declared(tool: ToolSpec) -> Json:
    declaration: Json = {"name": tool.name, "description": tool.description}
    if tool.parameters.get("properties"):  # An object without any is refused.
        declaration["parameters"] = for_gemini(tool.parameters)
    return declaration
