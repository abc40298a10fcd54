"""Loopback servers for both realtime protocols. The vendors' SDK types check every event."""

import asyncio
import base64
import json
import warnings
from contextlib import AsyncExitStack, suppress
from functools import cache, partial
from itertools import count

import numpy as np
from aiohttp import WSMsgType, web
from aiohttp.test_utils import TestServer
from pydantic import TypeAdapter

from duetbench import Episode, Result, Suite
from duetbench._voice.agent import TICK_MS, TICK_SAMPLES, Incoming
from duetbench._voice.audio import SILENCE, from_pcm, from_ulaw, to_pcm, to_ulaw
from duetbench._voice.duplex import Duplex
from duetbench._voice.realtime import connect
from tests.support import library
from tests.voice.parts import Tones, tone

KEY = "sk-realtime-0123456789"
PRICES = {"input": 4, "output": 16, "audio_input": 32, "audio_output": 64, "cached": 0.4}
QUIET = SILENCE * TICK_SAMPLES
LOUD = to_ulaw(tone(700, TICK_MS))
_ids = count()


def b64(data):
    return base64.b64encode(data).decode()


def library_view():
    task = library.task(library.WAIVE)
    return Episode.start(Suite.of(library.library(), [task]), task, Duplex()).views["agent"]


class Server:
    """Answers the set-up by itself. All else is up to the test, or to `react`."""

    def __init__(self):
        self.requests, self.sessions, self.invalid = [], [], []
        self.refusals = []
        """For the next connections: an HTTP response, or a function of the server."""
        self.answers_pings = True
        self.socket = self._pong = self._on_pong = self._handler = None
        self._tones = Tones()

    async def __aenter__(self):
        self.check(self.interruption()[0], "server")  # The slow import, before any deadline runs.
        app = web.Application()
        app.router.add_post("/v1/audio/speech", self._speech)
        app.router.add_get("/{path:.*}", self._handle)
        self._http = TestServer(app, host="127.0.0.1")
        await self._http.start_server()
        self.root = f"127.0.0.1:{self._http.port}"
        self.url = f"ws://{self.root}{self.BASE}"
        return self

    async def __aexit__(self, *_):
        await self._http.close()
        assert not self.invalid

    @property
    def got(self):
        """On the latest connection, audio aside."""
        return [event for event in self.sessions[-1] if self.audio_of(event) is None]

    @property
    def audio(self):
        parts = (self.audio_of(event) for event in self.sessions[-1])
        return np.concatenate([np.zeros(0), *(part for part in parts if part is not None)])

    async def say(self, *events):
        for event in events:
            self.check(event, "server")
            await self._send(json.dumps(event))

    async def settle(self):
        """Returns once each end has read all that the other has sent."""
        if self.answers_pings and not self.socket.closed:
            self._pong = asyncio.Event()
            await self.socket.ping()
            await asyncio.wait_for(self._pong.wait(), 30)

    async def drop(self, code=1011, reason="Internal error."):
        """Only a close by the socket's own handler waits until the client has seen it."""
        closing = partial(self.socket.close, code=code, message=reason.encode())
        if asyncio.current_task() is self._handler:
            await closing()
        else:
            self._on_pong = closing
            await self.settle()

    async def react(self, event):
        pass

    async def _send(self, text):
        await self.socket.send_str(text)

    async def _speech(self, request):
        return web.Response(body=await self._tones.synthesise((await request.json())["input"], ""))

    async def _handle(self, request):
        self.requests.append(request)
        refusal = self.refusals.pop(0) if self.refusals else None
        if isinstance(refusal, web.Response):
            return refusal
        socket = self.socket = web.WebSocketResponse(autoping=False)
        self.sessions.append(events := [])
        self._handler, self._on_pong = asyncio.current_task(), None
        await socket.prepare(request)
        with suppress(ConnectionError):
            await self.welcome()
            async for frame in socket:
                if frame.type is WSMsgType.PONG:
                    if self._on_pong:
                        await self._on_pong()
                    self._pong.set()
                elif frame.type is WSMsgType.PING:
                    if self.answers_pings:
                        await socket.pong(frame.data)
                else:
                    events.append(event := json.loads(frame.data))
                    try:
                        self.check(event, "client")
                        await self._answer(event, len(events) == 1, refusal)
                    except (ValueError, AssertionError, Warning) as problem:
                        self.invalid.append(problem)
                        await self.drop(1007, "Invalid.")
        return socket

    async def _answer(self, event, first, refusal):
        if not first:
            await self.react(event)
        elif refusal:
            await refusal(self)
        else:
            await self.accept(event)


@cache
def _openai_types(sender):
    from openai.types.realtime import RealtimeClientEvent, RealtimeServerEvent

    return TypeAdapter(RealtimeClientEvent if sender == "client" else RealtimeServerEvent)


def oa(kind, **fields):
    return {"type": kind, "event_id": f"event_{next(_ids)}", **fields}


class OpenAi(Server):
    SPEC, BASE, KEY_HEADER = "openai-realtime/gpt-realtime-2.1", "/v1", "Authorization"
    USAGE = {
        "input_tokens": 1000,
        "output_tokens": 100,
        "input_token_details": {
            "text_tokens": 400,
            "audio_tokens": 600,
            "cached_tokens": 300,
            "cached_tokens_details": {"text_tokens": 200, "audio_tokens": 100},
        },
        "output_token_details": {"text_tokens": 20, "audio_tokens": 80},
    }

    @staticmethod
    def check(event, sender):
        _openai_types(sender).validate_python(event, strict=True, extra="forbid")

    @staticmethod
    def audio_of(event):
        appends = event["type"] == "input_audio_buffer.append"
        return from_ulaw(base64.b64decode(event["audio"])) if appends else None

    async def welcome(self):
        await self.say(oa("session.created", session={"type": "realtime"}))

    async def accept(self, event):
        await self.say(oa("session.updated", session=event["session"]))

    def sent(self, kind):
        return [event for event in self.got if event["type"] == kind]

    @property
    def items(self):
        return [event["item"] for event in self.sent("conversation.item.create")]

    @staticmethod
    def started(ms=0, item="user_1"):
        return oa("input_audio_buffer.speech_started", audio_start_ms=ms, item_id=item)

    @staticmethod
    def stopped(ms, item="user_1"):
        return oa("input_audio_buffer.speech_stopped", audio_end_ms=ms, item_id=item)

    @staticmethod
    def transcribed(words, item="user_1"):
        usage = {"type": "duration", "seconds": 1.0}
        fields = {"item_id": item, "content_index": 0, "transcript": words, "usage": usage}
        return oa("conversation.item.input_audio_transcription.completed", **fields)

    @staticmethod
    def created():
        return oa("response.created", response={"id": "resp", "status": "in_progress"})

    @staticmethod
    def speech(words="", ms=0, item="item_1"):
        place = {"response_id": "resp", "item_id": item, "output_index": 0, "content_index": 0}
        text = oa("response.output_audio_transcript.delta", delta=words, **place)
        audio = oa("response.output_audio.delta", delta=b64(to_ulaw(tone(440, ms))), **place)
        return [text] * bool(words) + [audio] * bool(ms)

    @staticmethod
    def done(status="completed", calls=(), usage=USAGE, **details):
        """Each call is a name, arguments and an id."""
        items = [
            {"type": "function_call", "id": f"fc_{i}", "call_id": i, "name": n, "arguments": a}
            for n, a, i in calls
        ]
        announced = [
            oa(
                "response.function_call_arguments.done",
                **{name: item[name] for name in ("call_id", "name", "arguments")},
                item_id=item["id"],
                response_id="resp",
                output_index=index,
            )
            for index, item in enumerate(items)
        ]
        response = {"id": "resp", "status": status, "output": items, "usage": usage}
        details = {"type": status, **details} if details else None
        return [*announced, oa("response.done", response={**response, "status_details": details})]

    @staticmethod
    def error(code, message="No.", type="invalid_request_error", **fields):
        return oa("error", error={"type": type, "code": code, "message": message, **fields})

    def reply(self, words, ms, item="item_1", **done):
        return [self.created(), *self.speech(words, ms, item), *self.done(**done)]

    def calling(self, *calls):
        return [self.created(), *self.done(calls=[(c.name, c.json, c.id) for c in calls])]

    def interruption(self):
        return [self.started()]


def content(**fields):
    return {"serverContent": fields}


def leaves(value):
    return sum(map(leaves, value.values())) if isinstance(value, dict) else 1


class Gemini(Server):
    SPEC, BASE, KEY_HEADER = "gemini-live/gemini-3.8-live", "", "x-goog-api-key"
    USAGE = {
        "promptTokenCount": 1000,
        "responseTokenCount": 80,
        "thoughtsTokenCount": 20,
        "promptTokensDetails": [
            {"modality": "TEXT", "tokenCount": 400},
            {"modality": "AUDIO", "tokenCount": 600},
        ],
        "responseTokensDetails": [{"modality": "AUDIO", "tokenCount": 80}],
    }

    @staticmethod
    def check(event, sender):
        from google.genai import _live_converters, types

        if sender == "server":
            # The SDK's types have its own names. Its converter knows the wire's, and drops others.
            read = _live_converters._LiveServerMessage_from_mldev(event)
            assert leaves(read) == leaves(event), f"The SDK would not read all of {event}."
            event = read
        model = types.LiveClientMessage if sender == "client" else types.LiveServerMessage
        with warnings.catch_warnings():
            warnings.simplefilter("error", UserWarning)  # All that an unknown enum value gets.
            model.model_validate_json(json.dumps(event), by_name=sender == "server", extra="forbid")
        assert sender == "server" or len(event) == 1

    @staticmethod
    def audio_of(event):
        if "realtimeInput" not in event:
            return None
        blob = event["realtimeInput"]["audio"]
        assert blob["mimeType"] == "audio/pcm;rate=16000"
        return from_pcm(base64.b64decode(blob["data"]))

    async def welcome(self):
        pass

    async def accept(self, event):
        assert "setup" in event
        await self.say({"setupComplete": {}})

    async def _send(self, text):
        await self.socket.send_bytes(text.encode())  # Gemini sends JSON in binary frames.

    def sent(self, kind):
        return [event[kind] for event in self.got if kind in event]

    @staticmethod
    def sound(data):
        blob = {"mimeType": "audio/pcm;rate=24000", "data": b64(data)}
        return content(modelTurn={"role": "model", "parts": [{"inlineData": blob}]})

    def speech(self, words="", ms=0):
        audio = self.sound(to_pcm(tone(440, ms, 24_000)))
        return [audio] * bool(ms) + [content(outputTranscription={"text": words})] * bool(words)

    @staticmethod
    def transcribed(words):
        return content(inputTranscription={"text": words})

    @staticmethod
    def done(usage=USAGE):
        counted = {"usageMetadata": usage} if usage else {}
        return [content(generationComplete=True), content(turnComplete=True) | counted]

    @staticmethod
    def handle(name):
        return {"sessionResumptionUpdate": {"newHandle": name, "resumable": bool(name)}}

    def reply(self, words, ms, **done):
        return [*self.speech(words, ms), *self.done(**done)]

    def calling(self, *calls):
        made = [
            {"name": c.name, "args": c.arguments} | ({"id": c.id} if c.id else {}) for c in calls
        ]
        return [{"toolCall": {"functionCalls": made}}]

    def interruption(self):
        return [content(interrupted=True)]


class Line(AsyncExitStack):
    """Ticks an agent as the phone does, but with no wait between ticks. Every call succeeds."""

    def __init__(self, server, view=None, env=None, **args):
        super().__init__()
        self.server, self.view, self.ticks = server, view or library_view(), []
        env = {"DUETBENCH_AGENT_API_KEY": KEY} if env is None else env
        self._dial, self.description, _ = connect(server.SPEC, server.url, args, env)

    async def __aenter__(self):
        self.agent = await self.enter_async_context(self._dial(self.view))
        await self.server.settle()
        return self

    async def run(self, ms=TICK_MS, audio=QUIET):
        """Returns the last `Outgoing`."""
        for _ in range(ms // TICK_MS):
            last = self.ticks[-1] if self.ticks else None
            calls = [c for c in last.calls if c.id not in last.cancelled] if last else ()
            results = tuple(
                Result("agent", c, f"Result of {c.name}.", isinstance(c.arguments, str))
                for c in calls
            )
            await self.server.settle()
            now = (len(self.ticks) + 1) * TICK_MS
            self.ticks.append(await self.agent.tick(Incoming(now, audio, results)))
            await self.server.settle()
        return self.ticks[-1]

    @property
    def words(self):
        return "".join(tick.played.words for tick in self.ticks)

    @property
    def played_ms(self):
        return sum(len(tick.played.audio) for tick in self.ticks) // 8

    @property
    def calls(self):
        return [call for tick in self.ticks for call in tick.calls]

    @property
    def recognised(self):
        return [one for tick in self.ticks for one in tick.recognised]

    @property
    def usage(self):
        first, *rest = [tick.usage for tick in self.ticks if tick.usage]
        return sum(rest, first)


def counting(words):
    """Words of one length, which take 400 ms each."""
    return " ".join(f"w{number:03}" for number in range(1, words + 1))
