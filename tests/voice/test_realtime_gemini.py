"""The Gemini Live client, against a server on loopback."""

from dataclasses import replace
from datetime import date
from importlib import import_module
from typing import Any, Literal

import numpy as np
import pytest
from pydantic import BaseModel, Field

from duetbench import Call
from duetbench._core.world.tools import Tool
from duetbench._players.models import KeyRefused, Misconfigured
from duetbench._voice.agent import Recognition
from duetbench._voice.audio import from_ulaw, rms, to_pcm
from duetbench._voice.realtime.schemas import for_gemini
from tests.support.library import WAIVE
from tests.voice.parts import tone
from tests.voice.realtime_servers import (
    LOUD,
    PRICES,
    Gemini,
    Line,
    content,
    counting,
    library_view,
)

LOOK = Call("list_fines", {"reader_id": "R100"})
GO_AWAY = {"goAway": {"timeLeft": "50s"}}


@pytest.fixture
async def server(monkeypatch):
    monkeypatch.setattr("duetbench._players.models.failures.FIRST_BACKOFF", 0)
    async with Gemini() as server:
        yield server


def retold(server):
    [history] = server.sent("clientContent")
    lines = [(turn["role"], part["text"]) for turn in history["turns"] for part in turn["parts"]]
    return lines[1:], history["turnComplete"]


def responses(server):
    return [message["functionResponses"] for message in server.sent("toolResponse")]


def pitch(samples, rate):
    return np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples)


async def test_the_set_up_has_the_prompt_the_tools_and_the_greeting(server):
    async with Line(server, voice="Kore", session={"generationConfig": {"seed": 3}}) as line:
        await line.run()
    [setup] = server.sent("setup")
    assert server.requests[0].path_qs.endswith("v1beta.GenerativeService.BidiGenerateContent")
    assert setup["model"] == "models/gemini-3.8-live"
    assert setup["systemInstruction"]["parts"] == [{"text": line.view.prompt}]
    assert setup["generationConfig"] == {
        "responseModalities": ["AUDIO"],
        "speechConfig": {"voiceConfig": {"prebuiltVoiceConfig": {"voiceName": "Kore"}}},
        "seed": 3,
    }
    declared = setup["tools"][0]["functionDeclarations"]
    assert [tool["name"] for tool in declared] == [tool.name for tool in line.view.tools]
    assert retold(server) == ([("model", line.view.events[0].text)], False)


@pytest.mark.parametrize(
    ("model", "level", "behaviour"),
    [
        ("gemini-3.8-live", None, "BLOCKING"),
        ("models/gemini-4-live-preview", None, "BLOCKING"),
        ("gemini-4-live", "minimal", "BLOCKING"),
        ("gemini-4-live", "HIGH", None),
        ("gemini-3.8-live-extended-thinking", "LOW", None),
        ("gemini-3.1-flash-live-preview", None, None),
    ],
)
async def test_calls_are_declared_blocking_where_needed_and_taken(server, model, level, behaviour):
    server.SPEC = f"gemini-live/{model}"
    session = {"generationConfig": {"thinkingConfig": {"thinkingLevel": level}}} if level else {}
    async with Line(server, session=session):
        [setup] = server.sent("setup")
    assert {tool.get("behavior") for tool in setup["tools"][0]["functionDeclarations"]} == {
        behaviour
    }


def test_the_stand_in_refuses_a_name_that_only_the_sdk_uses():
    with pytest.raises(AssertionError, match="would not read"):
        Gemini.check({"voiceActivity": {"voiceActivityType": "ACTIVITY_START"}}, "server")


async def test_audio_keeps_its_pitch_and_length_in_both_directions(server):
    data = to_pcm(tone(440, 1000, 24_000))
    async with Line(server) as line:
        await server.say(server.sound(data[:1001]), server.sound(data[1001:]), *server.done())
        await line.run(1000, LOUD)
    played = from_ulaw(b"".join(tick.played.audio for tick in line.ticks))
    assert (len(played), pitch(played, 8000)) == (8000, 440)
    assert (len(server.audio), pitch(server.audio, 16_000)) == (16_000, 700)
    assert [rms(played), rms(server.audio)] == pytest.approx([3000, 3000], rel=0.03)


async def test_a_barge_in_after_3000_ms_leaves_3000_ms_heard(server):
    async with Line(server) as line:
        await server.say(*server.speech(counting(20), 8000))
        await line.run(3000)
        await server.say(content(interrupted=True), *server.speech(" late", 1000))
        cut = (await line.run()).played
        await server.say(*server.speech(" later", 400), content(turnComplete=True))
        await line.run(1000)
        assert (line.played_ms, line.words) == (3000, counting(7))
        assert (cut.ends, cut.unsaid) == (True, counting(20).removeprefix(counting(7)).strip())

        await server.say(*server.reply("Yes?", 400))
        await line.run(600)
    assert (line.played_ms, line.words) == (3400, counting(7) + "Yes?")


async def test_speech_cuts_a_reply_that_the_server_takes_to_be_over(server):
    async with Line(server) as line:
        await server.say(*server.reply(counting(10), 4000))
        await line.run(800)
        await server.say({"voiceActivity": {"type": "ACTIVITY_START"}})
        await line.run(800)
    assert (line.played_ms, line.words) == (800, counting(2))


async def test_a_transcript_is_heard_whether_it_comes_before_its_audio_or_after(server):
    async with Line(server) as line:
        await server.say(*server.speech(ms=400), content(generationComplete=True))
        await line.run(600)
        await server.say(*server.speech("After."), *server.done())
        await line.run()
        assert line.words == "After."

        thought = content(modelTurn={"parts": [{"text": "Let me see.", "thought": True}]})
        await server.say(thought, *server.speech(" Before."))
        await line.run(400)
        assert line.words == "After."
        await server.say(*server.speech(ms=400), *server.done())
        await line.run(400)
    assert line.words == "After. Before."


async def test_pieces_of_a_transcription_are_joined_and_placed(server):
    async with Line(server) as line:
        await line.run(1000)
        await server.say(server.transcribed(" My fi"), server.transcribed("ne"))
        await server.say(*server.speech("Yes, and", 2000))
        await line.run(400)
        await server.say(server.transcribed("Wait"), content(interrupted=True), *server.done())
        await line.run(400)
        await server.say(server.transcribed(" a bit"), *server.reply("Yes?", 200))
        await line.run()
    assert line.recognised == [
        Recognition("My fine", (0, 1200)),
        Recognition("Wait a bit", (1200, 2000)),
    ]


async def test_calls_get_ids_of_their_own_and_are_answered_under_the_servers(server):
    made = [LOOK, LOOK, replace(LOOK, id="a"), replace(WAIVE, id="a")]
    async with Line(server) as line:
        await server.say(*server.calling(*made))
        await line.run(600)
    assert [replace(call, id="") for call in line.calls] == [LOOK, LOOK, LOOK, WAIVE]
    assert len({call.id for call in line.calls} - {""}) == 4
    found = {"name": "list_fines", "response": {"output": "Result of list_fines."}}
    waived = {"name": "waive", "id": "a", "response": {"output": "Result of waive."}}
    assert responses(server) == [[found, found, found | {"id": "a"}, waived]]


async def test_arguments_that_are_no_object_stay_malformed(server):
    async with Line(server) as line:
        await server.socket.send_json(server.calling(Call("waive", "F700", "a"))[0])
        await line.run(400)
    assert line.calls == [Call("waive", '"F700"', "a")]
    assert responses(server)[0][0]["response"] == {"error": "Result of waive."}


@pytest.mark.parametrize("ms", [0, 200])
async def test_a_cancelled_call_is_withdrawn_and_not_answered(server, ms):
    async with Line(server) as line:
        await line.run()
        await server.say(*server.calling(replace(WAIVE, id="a"), replace(LOOK, id="b")))
        await line.run(ms)
        await server.say({"toolCallCancellation": {"ids": ["a", "unknown"]}})
        assert (await line.run()).cancelled == ("a",)
        await line.run(400)
    assert [[one["id"] for one in message] for message in responses(server)] == [["b"]]


async def test_cost_counts_audio_and_thoughts_and_a_turn_without_counts_is_unknown(server):
    async with Line(server, prices=PRICES) as line:
        await server.say(*server.reply("One.", 200), *server.reply("Two.", 200, usage=None))
        await line.run()
        await server.say({"usageMetadata": server.USAGE})
        await line.run(1000)
        assert line.usage.cost == pytest.approx(2 * (400 * 4 + 600 * 32 + 20 * 16 + 80 * 64) / 1e6)
        assert (line.usage.replies, line.usage.output_tokens) == (2, 200)
        await server.say(*server.reply("Three.", 200, usage=None))
        await line.run(1000)
    assert (line.usage.replies, line.usage.cost) == (3, None)


async def test_go_away_resumes_once_the_reply_has_been_played(server):
    async with Line(server, retries=0) as line:
        await server.say(server.handle("old"), *server.speech("Hold the line.", 1000), GO_AWAY)
        await line.run(400)
        await server.say(server.handle(""), *server.done(), server.handle("new"))
        await line.run(600)
        assert (len(server.sessions), line.words) == (1, "Hold the line.")
        first = server.socket
        await line.run(400)
        assert (len(server.sessions), first.closed) == (2, True)
    [resumption] = server.got
    assert resumption["setup"]["sessionResumption"] == {"handle": "new"}
    assert len(server.audio) == 800 * 16  # All since the handle.


async def test_a_handle_from_before_a_call_is_not_used_since_the_call_would_be_forgotten(server):
    async with Line(server) as line:
        await server.say(server.handle("old"), server.transcribed("Waive it"))
        await server.say(*server.calling(WAIVE), server.transcribed("please."))
        await server.say(content(turnComplete=True), server.handle("while the call runs"))
        await line.run()
        await server.drop()
        await line.run(400)
    assert server.sent("setup")[0]["sessionResumption"] == {}
    lines, asks = retold(server)
    assert [text for _, text in lines[1:3]] == ["Waive it", "please."]
    assert lines[3] == ("user", f"[You called {WAIVE}, which returned: Result of waive.]")
    assert (asks, len(line.calls), responses(server)) == (True, 1, [])


async def test_a_refused_handle_gives_way_to_the_conversation_as_text(server):
    async with Line(server) as line:
        await server.say(server.transcribed("Hi"), *server.reply("Hello.", 200), server.handle("h"))
        await line.run(400)
        server.refusals.append(lambda server: server.drop(1008, "Session not found."))
        await server.drop()
        await line.run()
    handles = [events[0]["setup"]["sessionResumption"] for events in server.sessions]
    assert handles == [{}, {"handle": "h"}, {}]
    lines, asks = retold(server)
    assert (lines[1:], asks) == ([("user", "Hi"), ("model", "Hello.")], False)


@pytest.mark.parametrize(
    ("code", "reason", "error"),
    [
        (1007, "API key not valid.", KeyRefused),
        (1008, "models/x is not found for API version v1beta", Misconfigured),
        (1007, "Unknown name 'colour' at 'setup'", Misconfigured),
    ],
)
async def test_a_refused_set_up_stops_the_run(server, code, reason, error):
    server.refusals.append(lambda server: server.drop(code, reason))
    with pytest.raises(error, match=reason) as raised:
        await Line(server).__aenter__()
    assert (type(raised.value), len(server.requests)) == (error, 1)


class Leg(BaseModel):
    day: date
    seats: int = Field(gt=0, le=9)
    then: "Leg | None" = None


def book(
    db,
    legs: list[Leg],
    cabin: Literal["economy", "business"] | None,
    bags: Literal[0, 1, 2],
    kind: Literal["trip"],
    pair: tuple[int, str],
    fees: dict[str, float],
    title: Any,
):
    """Book a trip.

    Args:
        cabin: Where to sit.
    """


def test_a_schema_is_written_out_in_what_gemini_reads():
    leg = {
        "type": "OBJECT",
        "required": ["day", "seats"],
        "properties": {
            "day": {"type": "STRING", "description": '(format: "date")'},
            "seats": {"type": "INTEGER", "maximum": 9, "description": "(exclusiveMinimum: 0)"},
            "then": {"type": "OBJECT", "nullable": True},
        },
    }
    cabin = {"enum": ["economy", "business"], "nullable": True, "description": "Where to sit."}
    pair = {"anyOf": [{"type": "INTEGER"}, {"type": "STRING"}]}
    assert for_gemini(Tool(book).spec.parameters)["properties"] == {
        "legs": {"type": "ARRAY", "items": leg},
        "cabin": {"type": "STRING", **cabin},
        "bags": {"type": "INTEGER", "description": "(enum: [0, 1, 2])"},
        "kind": {"type": "STRING", "enum": ["trip"]},
        "pair": {"type": "ARRAY", "items": pair, "minItems": 2, "maxItems": 2},
        "fees": {"type": "OBJECT", "description": '(values: "number")'},
        "title": {"anyOf": [{"type": kind} for kind in ("STRING", "NUMBER", "BOOLEAN", "OBJECT")]},
    }


@pytest.mark.parametrize("domain", ["telecom", "retail", "airline", "banking"])
async def test_every_built_in_tool_is_declared_with_all_its_parameters(server, domain):
    built_in = getattr(import_module(f"duetbench._domains.{domain}"), domain).tools.values()
    tools = [tool.spec for tool in (*built_in, Tool(book))]
    assert len(tools) > 10
    async with Line(server, replace(library_view(), tools=tuple(tools))):
        declared = server.sent("setup")[0]["tools"][0]["functionDeclarations"]
    assert [list(one.get("parameters", {}).get("properties", ())) for one in declared] == [
        list(tool.parameters["properties"]) for tool in tools
    ]
    assert "$ref" not in str(declared)
