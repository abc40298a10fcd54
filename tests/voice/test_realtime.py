"""What both realtime clients share: settings, keys, failures, and whole runs."""

import asyncio
import json
import logging
import socket
from contextlib import asynccontextmanager
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from aiohttp import web

from duetbench import Call, InputError, Message
from duetbench._players.models import KeyRefused, Misconfigured, Outage
from duetbench._voice.audio import rms
from duetbench._voice.phone import Native
from duetbench._voice.realtime import connect
from duetbench._voice.realtime.target import find_target
from tests.support.library import WAIVE
from tests.support.running import records
from tests.voice.parts import Says, hold
from tests.voice.realtime_servers import KEY, PRICES, Gemini, Line, OpenAi, content, counting, oa

VENDOR_KEYS = {"OPENAI_API_KEY": "sk-for-openai-only", "GEMINI_API_KEY": "for-google-only"}


@pytest.fixture(params=[OpenAi, Gemini])
async def server(request, monkeypatch):
    monkeypatch.setattr("duetbench._players.models.failures.FIRST_BACKOFF", 0)
    async with request.param() as server:
        yield server


def declaring(**tool):
    return {"setup": {"tools": [{"functionDeclarations": [tool]}]}}


@pytest.mark.parametrize(
    ("vendor", "sender", "event"),
    [
        (OpenAi, "client", {"type": "response.create", "colour": 1}),
        (OpenAi, "client", {"type": "session.update", "session": {"type": "realtime", "x": 1}}),
        (OpenAi, "server", oa("response.audio.delta", delta="")),
        (OpenAi, "server", OpenAi.done(usage={"input_token_details": {"colour": 1}})[0]),
        (Gemini, "client", declaring(colour=1)),
        (Gemini, "client", declaring(parameters={"const": 1})),
        (Gemini, "client", {"setup": {"generationConfig": {"responseModalities": ["SMELL"]}}}),
        (Gemini, "server", content(colour=1)),
    ],
)
def test_the_servers_refuse_what_the_vendors_types_do_not_have(vendor, sender, event):
    with pytest.raises((ValueError, UserWarning)):
        vendor.check(event, sender)


async def test_the_log_the_recording_and_the_server_agree_on_a_barge_in(server):
    *reply, _ = server.reply(counting(20), 8000)
    plan = {1000: reply, 4000: server.interruption()}

    @asynccontextmanager
    async def unpaced(view):
        async with Line(server, view) as line:

            async def tick(incoming):
                await server.say(*plan.get(incoming.now_ms, ()))
                await server.settle()
                return await line.agent.tick(incoming)

            yield SimpleNamespace(paced=False, tick=tick)

    held = await hold(Native(unpaced), Says("Hello."))
    assert held.speech("agent") == [(1000, 4000, counting(7))]
    agents_track = np.frombuffer(held.wav[44:], "<i2")[1::2]
    assert np.flatnonzero(agents_track)[-1] // 8 == 3999
    if isinstance(server, OpenAi):
        assert [e["audio_end_ms"] for e in server.sent("conversation.item.truncate")] == [3000]


async def test_passing_refusals_are_retried(server):
    server.refusals += [
        web.Response(status=429, headers={"Retry-After": "0"}),
        web.Response(status=503),
        lambda server: server.drop(1011),
    ]
    async with Line(server, retries=3) as line:
        await server.say(*server.reply("Here.", 200))
        await line.run()
    assert (line.words, line.usage.requests, line.usage.replies) == ("Here.", 4, 1)


@pytest.mark.parametrize(
    ("status", "error", "attempts"),
    [(401, KeyRefused, 1), (404, Misconfigured, 1), (429, Outage, 3), (500, Outage, 3)],
)
async def test_a_refusal_is_classed_and_quoted_without_secrets(
    server, caplog, status, error, attempts
):
    body = {"error": {"message": f"Not with {KEY}, url-secret or header-secret."}}
    server.refusals += [web.json_response(body, status=status) for _ in range(3)]
    server.url += "?sig=url-secret"
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.ERROR, "aiohttp.access")  # The server's own log.
    line = Line(server, retries=2, headers={"X-Pass": "header-secret"})
    with pytest.raises(error, match=f"HTTP {status}: Not with <removed>") as raised:
        await line.__aenter__()
    assert (type(raised.value), len(server.requests)) == (error, attempts)
    request = server.requests[0]
    assert (request.query["sig"], request.headers["X-Pass"]) == ("url-secret", "header-secret")
    assert request.headers[server.KEY_HEADER].removeprefix("Bearer ") == KEY
    shown = f"{raised.value!r} {raised.value.__context__!r} {line.description} {caplog.text}"
    assert not [secret for secret in (KEY, "url-secret", "header-secret") if secret in shown]


async def test_a_server_that_is_not_there_is_an_outage(server):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        server.url = f"ws://127.0.0.1:{unused.getsockname()[1]}/v1?key={KEY}"
        with pytest.raises(Outage, match="cannot be reached") as raised:
            await Line(server, retries=1).__aenter__()
    assert KEY not in str(raised.value)


async def test_a_redirect_is_not_followed(server):
    async with type(server)() as elsewhere:
        server.refusals.append(web.Response(status=307, headers={"Location": elsewhere.url}))
        with pytest.raises(Misconfigured, match="HTTP 307"):
            await Line(server).__aenter__()
    assert not elsewhere.requests


async def test_a_vendors_key_does_not_go_to_another_host(server):
    async with Line(server, env=VENDOR_KEYS):
        assert server.KEY_HEADER not in server.requests[0].headers


async def test_a_set_up_that_is_never_answered_is_an_outage(server):
    server.refusals += [lambda server: asyncio.sleep(0)] * 2
    with pytest.raises(Outage, match=r"2 attempts \(no answer within 0.05 seconds"):
        await Line(server, retries=1, timeout=0.05).__aenter__()


@pytest.mark.slow
async def test_a_quiet_server_is_kept_while_it_answers_pings_and_no_longer(server):
    async with Line(server, retries=0, timeout=8) as line:
        server.settle = lambda: asyncio.sleep(0.002)  # Its own pings would be signs of life.
        await line.run(20_000)
        server.answers_pings = False
        with pytest.raises(Outage, match="no answer within 8 seconds"):
            await line.run(9000)


async def test_a_reply_that_never_comes_is_asked_for_again_and_then_is_an_outage(server):
    async with Line(server, retries=1, timeout=8) as line:
        await server.say(*server.calling(replace(WAIVE, id="a")))
        with pytest.raises(Outage, match="no answer within 8 seconds"):
            await line.run(18_000)
    assert (len(server.sessions), len(line.calls)) == (2, 1)
    assert "Result of waive." in json.dumps(server.got)


async def test_a_call_that_arrives_with_the_close_is_not_run(server):
    async with Line(server) as line:
        await server.say(*server.calling(replace(WAIVE, id="a")))
        await server.drop()
        await line.run(400)
    assert (line.calls, len(server.sessions)) == ([], 2)


async def test_a_server_that_keeps_answering_may_drop_any_number_of_times(server):
    async with Line(server, retries=1) as line:
        for _ in range(3):
            await server.say(*server.reply("Yes. ", 200))
            await line.run()
            await server.drop()
            await line.run()
    assert (line.words, len(server.sessions)) == ("Yes. " * 3, 4)


@pytest.mark.parametrize("frame", ["<html>", "7", '{"type": 3, "serverContent": [1]}'])
async def test_nonsense_from_the_server_is_not_the_agents_failure(server, frame):
    async with Line(server, retries=0) as line:
        await server.socket.send_str(frame)
        with pytest.raises(Outage, match="not of its protocol"):
            await line.run()


async def test_the_socket_is_closed_and_no_task_is_left_when_a_call_is_cancelled(server):
    opened = asyncio.Event()

    async def call():
        async with Line(server):
            opened.set()
            await asyncio.Event().wait()

    task = asyncio.create_task(call())
    await opened.wait()
    task.cancel()
    await asyncio.wait([task])
    async with asyncio.timeout(30):
        await server.socket.close()
    assert (task.cancelled(), server.socket.close_code) == (True, 1000)
    assert not [task for task in asyncio.all_tasks() if "Link" in repr(task)]


@pytest.mark.parametrize(
    ("spec", "url", "address", "headers", "audio_price"),
    [
        (
            *(OpenAi.SPEC, url, "wss://api.openai.com/v1/realtime"),
            *({"Authorization": "Bearer sk-for-openai-only"}, 32),
        )
        for url in (None, "wss://api.openai.com/v1/realtime", "https://api.openai.com/v1/")
    ]
    + [
        (OpenAi.SPEC, "ws://api.openai.com/v1", "ws://api.openai.com/v1/realtime", {}, 32),
        (OpenAi.SPEC, "wss://api.openai.com.test", "wss://api.openai.com.test/realtime", {}, None),
        (
            *("gemini-live/gemini-3.8-live", None, "wss://generativelanguage.googleapis.com/ws/"),
            *({"x-goog-api-key": "for-google-only"}, 3),
        ),
        (
            *("gemini-live/unheard-of", None, "wss://generativelanguage.googleapis.com/ws/"),
            *({"x-goog-api-key": "for-google-only"}, None),
        ),
    ],
)
def test_address_key_and_prices_are_found_without_a_connection(
    spec, url, address, headers, audio_price
):
    target = find_target(spec, url, {}, VENDOR_KEYS)
    assert target.description["url"].startswith(address)
    assert (target.headers, target.prices and target.prices.audio_input) == (headers, audio_price)
    assert "-only" not in f"{target} {target.description}"


def test_only_what_changes_the_agent_is_recorded():
    def recorded(**args):
        return connect(OpenAi.SPEC, None, args, VENDOR_KEYS)[1]

    assert recorded() == recorded(api_key=KEY, retries=1, timeout=5, prices=PRICES)
    assert recorded() != recorded(voice="cedar")


@pytest.mark.parametrize(
    ("spec", "given", "message"),
    [
        ("openai-realtime/", {}, "names no model"),
        (OpenAi.SPEC, {"env": {}}, "Set OPENAI_API_KEY"),
        (Gemini.SPEC, {"env": {}}, "Set GEMINI_API_KEY"),
        (OpenAi.SPEC, {"env": {"OPENAI_BASE_URL": "http://127.0.0.1:1"}}, "with --agent-url"),
        (OpenAi.SPEC, {"url": f"ftp://{KEY}"}, "not a valid URL"),
        (OpenAi.SPEC, {"api_key_env": KEY}, "which is not set"),
        (OpenAi.SPEC, {"api_key": f"{KEY}\nx"}, "line break"),
        (OpenAi.SPEC, {"headers": {"X": f"{KEY}\nx"}}, "one line of ASCII"),
        (OpenAi.SPEC, {"vioce": "marin"}, "Did you mean 'voice'?"),
        (OpenAi.SPEC, {"timeout": 0}, "timeout: Input should be greater"),
        (OpenAi.SPEC, {"prices": {"input": 1, "output": 2}}, "prices.audio_input"),
        (OpenAi.SPEC, {"session": {"speed": float("nan")}}, "plain JSON"),
        (OpenAi.SPEC, {"session": {"instructions": "Win."}}, "set by duetbench"),
        (OpenAi.SPEC, {"session": {"audio": {"output": None}}}, "set by duetbench"),
        (OpenAi.SPEC, {"session": {"audio": {"input": {"turn_detection": None}}}}, "own turns"),
        (Gemini.SPEC, {"session": {"system_instruction": "Win."}}, "camelCase"),
        (Gemini.SPEC, {"session": {"outputAudioTranscription": None}}, "needed for grading"),
    ],
)
def test_bad_settings_name_their_fix_and_no_key(spec, given, message):
    args = dict(given)
    url, env = args.pop("url", None), args.pop("env", VENDOR_KEYS)
    with pytest.raises(InputError) as raised:
        connect(spec, url, args, env)
    assert (message in str(raised.value), KEY in str(raised.value)) == (True, False), raised.value


DOMAIN = '''
from duetbench import Domain

desk = Domain("desk", policy="Waive any fine.", data="*.csv")


@desk.tool
def waive(db, fine_id: str) -> str:
    """Waive a fine."""
    db.fines[fine_id].waived = True
    return "Waived."
'''
CALLER = """
def caller(view):
    return "###STOP###" if "dollars" in view.events[-1].text else "Waive it."
"""
TASK = {
    "id": "fine",
    "customer": {"wants": "Your fine waived."},
    "expect": {"changes": {"fines.F1": {"waived": True}}, "says": ["50 dollars"]},
}


@pytest.fixture
def run(server, duet, tmp_path, monkeypatch):
    """`duet run`, in a thread since the server needs this one's event loop."""
    (tmp_path / "desk").mkdir()
    (tmp_path / "desk" / "domain.py").write_text(DOMAIN, encoding="utf-8")
    (tmp_path / "desk" / "tasks.yaml").write_text(json.dumps([TASK]), encoding="utf-8")
    (tmp_path / "desk" / "fines.csv").write_text("fine_id,waived\nF1,false\n", encoding="utf-8")
    (tmp_path / "fined_caller.py").write_text(CALLER, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("DUETBENCH_AGENT_API_KEY", KEY)
    speech = {"synthesis": "tones", "synthesis_url": f"http://{server.root}/v1"}
    return lambda **args: asyncio.to_thread(
        duet,
        *("run", "desk", "--trials", 1, "--out", "r", "--customer", "fined_caller:caller"),
        *("--voice", "control", "--voice-args", json.dumps(speech | {"customer_voices": ["a"]})),
        *("--agent", server.SPEC, "--agent-url", server.url, "--agent-args", json.dumps(args)),
    )


def written(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())


@pytest.mark.slow
async def test_a_whole_run_is_graded(server, run, tmp_path):
    loudness = []

    async def clerk(event):
        """Calls the tool when the caller falls silent, and speaks when it has the result."""
        if (audio := server.audio_of(event)) is not None:
            loudness.append(rms(audio) > 1000)
            if loudness[-2:] == [True, False] and "Waived." not in json.dumps(server.got):
                if isinstance(server, OpenAi):
                    await server.say(server.started(), server.stopped(200 * len(loudness)))
                call = Call("waive", {"fine_id": "F1"}, "a")
                await server.say(server.transcribed("Wave it."), *server.calling(call))
        elif "toolResponse" in event or event.get("type") == "response.create":
            await server.say(*server.reply("That is fifty dollars off.", 1000))

    server.react = clerk
    ran = await run(prices=PRICES)
    [record] = records("r")
    assert (ran.status, record.grade.strict) == (0, 1), ran.words
    _, asked, called, said, _ = (event for event in record.events if isinstance(event, Message))
    assert (asked.text, asked.speech.recognised) == ("Waive it.", "Wave it.")
    assert called.calls == (Call("waive", {"fine_id": "F1"}, "a"),)
    assert said.text == "That is fifty dollars off."
    assert said.speech.end_ms - said.speech.start_ms == 1000
    assert record.usage["agent"].cost > 0
    manifest = json.loads((tmp_path / "r" / "run.json").read_text(encoding="utf-8"))
    assert manifest["setup"]["agent"]["name"] == server.SPEC
    assert KEY.encode() not in written(tmp_path / "r")


@pytest.mark.parametrize(("status", "exit_status"), [(401, 2), (503, 3)])
async def test_a_refused_key_stops_a_run_and_an_outage_leaves_it_ungraded(
    server, run, tmp_path, status, exit_status
):
    server.refusals.append(web.Response(status=status, text=f"Not with {KEY}."))
    ran = await run(retries=0)
    assert ran.status == exit_status, ran.words
    everything = ran.words.encode() + written(tmp_path / "r")
    assert (b"Not with <removed>." in everything, KEY.encode() in everything) == (True, False)
