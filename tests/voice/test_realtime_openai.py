"""The OpenAI Realtime client, against a server on loopback."""

import base64

import pytest

from duetbench import Call
from duetbench._players.blame import PlayerFailed
from duetbench._players.models import ContextOverflow, KeyRefused, Misconfigured, Outage
from duetbench._voice.agent import Recognition
from tests.support.library import WAIVE
from tests.voice.realtime_servers import LOUD, PRICES, QUIET, Line, OpenAi, counting, oa

LOOK = ("list_fines", '{"reader_id": "R100"}', "call_a")


@pytest.fixture
async def server(monkeypatch):
    monkeypatch.setattr("duetbench._players.models.failures.FIRST_BACKOFF", 0)
    async with OpenAi() as server:
        yield server


def truncations(server):
    return [(e["item_id"], e["audio_end_ms"]) for e in server.sent("conversation.item.truncate")]


def kinds(server):
    return [event.get("item", event)["type"] for event in server.got]


async def test_the_session_has_the_prompt_the_tools_and_the_greeting(server):
    tuned = {"audio": {"input": {"turn_detection": {"silence_duration_ms": 800}}}}
    async with Line(server, voice="marin", session=tuned) as line:
        await line.run(400, LOUD)
    session = server.got[0]["session"]
    assert server.requests[0].path_qs == "/v1/realtime?model=gpt-realtime-2.1"
    assert session["instructions"] == line.view.prompt
    assert [(t["name"], t["parameters"]) for t in session["tools"]] == [
        (tool.name, tool.parameters) for tool in line.view.tools
    ]
    assert session["audio"]["output"] == {"format": {"type": "audio/pcmu"}, "voice": "marin"}
    assert session["audio"]["input"]["turn_detection"] == {
        "type": "server_vad",
        "silence_duration_ms": 800,
    }
    [greeting] = server.items
    assert greeting["role"] == "assistant"
    assert greeting["content"][0]["text"] == line.view.events[0].text
    assert not server.sent("response.create")
    assert [base64.b64decode(e["audio"]) for e in server.sessions[0][2:]] == [LOUD, LOUD]


async def test_a_barge_in_after_3000_ms_truncates_at_3000_ms(server):
    async with Line(server) as line:
        await server.say(server.created(), *server.speech(counting(20), 8000))
        await line.run(3000)
        await server.say(server.started(3000), *server.speech(" late", 1000))
        cut = (await line.run()).played
        await server.say(*server.speech(" later", 400))
        await server.say(*server.done("cancelled", reason="turn_detected"))
        await line.run(1000)
        assert truncations(server) == [("item_1", 3000)]
        assert (line.played_ms, line.words) == (3000, counting(7))
        assert (cut.ends, cut.unsaid) == (True, counting(20).removeprefix(counting(7)).strip())

        await server.say(server.stopped(4000), *server.reply("Yes?", 400, "item_2"))
        await line.run(600)
    assert (line.played_ms, line.words) == (3400, counting(7) + "Yes?")


async def test_truncation_counts_each_item_alone_and_no_more_than_was_received(server):
    async with Line(server) as line:
        await server.say(*server.reply("First.", 1000))
        await server.say(server.created(), *server.speech("Second.", 530, "item_2"))
        await line.run(3000)
        await server.say(server.started(3000))
        await line.run()
    assert truncations(server) == [("item_2", 530)]


async def test_items_that_were_never_played_are_truncated_to_nothing(server):
    async with Line(server) as line:
        await server.say(*server.reply("One two.", 2000), *server.reply("Queued.", 600, "item_2"))
        await line.run(400)
        await server.say(server.created(), server.started(), *server.speech("Late.", 600, "item_3"))
        await line.run(1000)
    assert truncations(server) == [("item_1", 400), ("item_2", 0), ("item_3", 0)]
    assert line.played_ms == 400


async def test_a_reply_that_was_heard_to_its_end_is_not_truncated(server):
    async with Line(server) as line:
        await server.say(*server.reply("All of it.", 600))
        await line.run(600)
        await server.say(server.started(600))
        assert (await line.run()).played.unsaid is None
    assert (line.words, truncations(server)) == ("All of it.", [])


async def test_an_agent_that_is_set_not_to_yield_plays_on(server):
    stubborn = {"audio": {"input": {"turn_detection": {"interrupt_response": False}}}}
    async with Line(server, session=stubborn) as line:
        await server.say(*server.reply("On and on.", 1000), server.started())
        await line.run(1000)
    assert (line.played_ms, truncations(server)) == (1000, [])


async def test_a_transcript_that_runs_ahead_waits_for_its_audio(server):
    async with Line(server) as line:
        await server.say(server.created(), *server.speech(counting(20), 800))
        await line.run(1200)
        assert line.words == counting(2)
        await server.say(*server.speech(ms=7200), *server.done())
        await line.run(3200)
        assert line.words == counting(10)
        assert (await line.run(4000)).played.ends
    assert line.words == counting(20)


async def test_words_without_audio_are_never_heard(server):
    async with Line(server) as line:
        await server.say(*server.reply("Your refund is 50 dollars.", 0))
        await line.run(600)
    assert line.words == ""


async def test_a_transcription_names_its_audio(server):
    async with Line(server) as line:
        await line.run(2000)
        await server.say(server.started(300), server.stopped(900), server.started(1500, "user_2"))
        await server.say(server.transcribed("My fine \ud83d"))
        await line.run()
    assert line.recognised == [Recognition("My fine \ufffd", (300, 900))]


async def test_all_results_go_before_one_request_for_a_response(server):
    broken = ("waive", '{"fine_id": "F7', "call_b")
    async with Line(server) as line:
        await server.say(server.created(), *server.done(calls=[LOOK, broken]))
        await line.run(1000)
    assert line.calls == [Call("list_fines", {"reader_id": "R100"}, "call_a"), Call(*broken)]
    assert kinds(server)[2:] == ["function_call_output", "function_call_output", "response.create"]
    assert [(item["call_id"], item["output"]) for item in server.items[1:]] == [
        ("call_a", "Result of list_fines."),
        ("call_b", "Result of waive."),
    ]


@pytest.mark.parametrize(
    ("status", "reason", "runs"),
    [
        ("cancelled", "turn_detected", False),
        ("incomplete", "content_filter", False),
        ("incomplete", "max_output_tokens", True),
    ],
)
async def test_calls_of_a_response_that_was_stopped_are_not_run(server, status, reason, runs):
    async with Line(server) as line:
        *announced, done = server.done(status, [LOOK], reason=reason)
        await server.say(server.created(), *announced)
        await line.run(400)
        await server.say(done)
        await line.run(600)
    assert len(line.calls) == runs
    after = ["function_call_output", "response.create"] if runs else ["conversation.item.delete"]
    assert kinds(server)[2:] == after


async def test_no_response_is_asked_for_while_the_caller_speaks(server):
    async with Line(server) as line:
        await server.say(server.created(), *server.done(calls=[LOOK]), server.started())
        await line.run(600)
        await server.say(server.stopped(600), *server.reply("Found it.", 200))
        await line.run(600)
    assert kinds(server)[2:] == ["function_call_output"]


async def test_a_request_that_crosses_the_servers_own_response_is_made_again(server):
    async with Line(server) as line:
        await server.say(server.created(), *server.done(calls=[LOOK]))
        await line.run(400)
        await server.say(server.created(), server.error("conversation_already_has_active_response"))
        await line.run(400)
        assert len(server.sent("response.create")) == 1
        await server.say(*server.done())
        await line.run(400)
    assert (len(server.sent("response.create")), len(server.sessions)) == (2, 1)


async def test_a_rejected_truncation_does_not_end_the_session(server):
    async with Line(server) as line:
        await server.say(*server.reply("Hello there.", 1000), server.started())
        await line.run()
        await server.say(server.error("invalid_value", event_id=server.got[-1]["event_id"]))
        await line.run()
    assert len(server.sessions) == 1


@pytest.mark.parametrize(
    ("prices", "usage", "cost"),
    [
        # 200 + 200 of text and 500 + 100 of audio went in, the second of each cached.
        (PRICES, OpenAi.USAGE, (200 * 4 + 200 * 0.4 + 600 * 32 + 20 * 16 + 80 * 64) / 1e6),
        (PRICES | {"audio_cached": 0.4}, OpenAi.USAGE, 0.02236),
        (None, OpenAi.USAGE, None),
        (PRICES, {"input_tokens": 1000, "output_tokens": 100}, None),
        (PRICES, None, None),
    ],
)
async def test_cost_is_known_only_with_prices_and_a_count_of_audio(server, prices, usage, cost):
    async with Line(server, prices=prices) as line:
        await server.say(*server.reply("Hello.", 200, usage=usage))
        await line.run(400)
    assert line.usage.cost == pytest.approx(cost)
    assert (line.usage.replies, line.usage.input_tokens) == (1, 1000 if usage else 0)


async def test_a_new_session_gets_the_conversation_and_the_audio_that_was_lost(server):
    async with Line(server, prices=PRICES) as line:
        await line.run(400)
        await line.run(600, LOUD)
        await server.say(server.started(400), server.stopped(1000))
        await server.say(*server.calling(Call("waive", WAIVE.arguments, "call_a")))
        await line.run(400)
        await server.say(server.created(), *server.speech(counting(10), 4000))
        await line.run(800)
        await server.drop()
        assert (await line.run(audio=LOUD)).played.unsaid

        _, turn, call, output, cut = server.items
        assert base64.b64decode(turn["content"][0]["audio"]) == LOUD * 3
        assert (call["arguments"], output["output"]) == (WAIVE.json, "Result of waive.")
        assert call["call_id"] == output["call_id"]
        assert cut["content"][0]["text"] == f"{counting(2)} [cut off]"
        assert kinds(server)[-1] == "response.create"
        replayed = b"".join(base64.b64decode(e["audio"]) for e in server.sessions[1][7:])
        assert replayed == QUIET * 6 + LOUD

        await server.say(server.started(1200), server.stopped(1400), server.transcribed("Hello?"))
        await line.run()
    assert line.recognised == [Recognition("Hello?", (2200, 2400))]
    assert (len(line.calls), line.usage.cost) == (1, None)


async def test_a_result_that_meets_a_closed_socket_reaches_the_next_session(server):
    async with Line(server) as line:
        await server.say(server.created(), *server.done(calls=[LOOK]))
        await line.run()
        await server.say(server.error("session_expired"))
        await line.run(400)
    assert kinds(server)[2:] == ["function_call", "function_call_output", "response.create"]
    assert (len(line.calls), len(server.sessions)) == (1, 2)


def failed(server, code, type="server_error"):
    error = {"type": type, "code": code, "message": "No."}
    return [server.created(), *server.done("failed", error=error)]


async def test_a_failed_response_is_asked_for_again_and_then_is_an_outage(server):
    async with Line(server, retries=2) as line:
        await server.say(*failed(server, "rate_limit_exceeded", "tokens"))
        await line.run()
        await server.say(*server.reply("That worked.", 200))
        for _ in range(2):
            await server.say(*failed(server, None))
            await line.run()
        assert (len(server.sent("response.create")), len(server.sessions)) == (3, 1)
        await server.say(*failed(server, None))
        with pytest.raises(Outage, match="3 attempts") as raised:
            await line.run()
    assert raised.value.usage.input_tokens == 1000


async def test_a_filtered_reply_is_not_asked_for_again(server):
    async with Line(server, retries=0) as line:
        await server.say(*failed(server, "content_policy_violation", "invalid_request_error"))
        await line.run(600)
    assert not server.sent("response.create")


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("insufficient_quota", Misconfigured),
        ("invalid_api_key", KeyRefused),
        ("context_length_exceeded", ContextOverflow),
    ],
)
async def test_some_failures_are_not_retried(server, code, error):
    async with Line(server) as line:
        await server.say(*failed(server, code, "invalid_request_error"))
        with pytest.raises(error):
            await line.run()
    assert len(server.requests) == 1


@pytest.mark.parametrize(("arguments", "error"), [("{}", Outage), ("{oops", PlayerFailed)])
async def test_an_agent_that_breaks_its_own_session_earns_no_retry(server, arguments, error):
    async with Line(server, retries=1) as line:
        await server.say(server.created(), *server.done(calls=[("waive", arguments, "call_a")]))
        await line.run(400)
        server.refusals.append(lambda server: server.say(server.error("invalid_value")))
        await server.say(server.error("invalid_value"))
        with pytest.raises(error):
            await line.run()


@pytest.mark.parametrize(
    ("code", "error"), [("invalid_api_key", KeyRefused), ("invalid_value", Misconfigured)]
)
async def test_a_refused_set_up_stops_the_run(server, code, error):
    async def refuse(server):
        await server.say(server.error(code, "Not like that."))
        await server.drop(3000, f"invalid_request_error.{code}")

    server.refusals.append(refuse)
    with pytest.raises(error, match="Not like that"):
        await Line(server).__aenter__()
    assert len(server.requests) == 1


async def test_a_server_of_the_beta_protocol_is_named_as_such(server):
    async with Line(server) as line:
        await server.socket.send_json(oa("response.audio.delta", delta=""))
        with pytest.raises(Misconfigured, match="beta protocol"):
            await line.run()
