"""`duet run --voice`, with real speech models and with speech endpoints on loopback."""

import io
import json
import sys
import wave

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

import duetbench
from duetbench import InputError, Message
from duetbench._players.models import KeyRefused, Misconfigured, Outage
from duetbench._players.models.service import Service
from duetbench._voice.audio import from_pcm, read_wav, rms, write_wav
from duetbench._voice.hosted import HostedSpeech
from duetbench._voice.realtime.target import Arguments
from duetbench._voice.settings import PRESETS, VoiceSettings
from duetbench._voice.speech import Voice
from tests.support.outside import PROJECT
from tests.support.running import in_subprocess, records
from tests.voice.parts import Tones, loudness, need_speech_models, tone

SHORT_TASK = "no-service-023"
SIDES = ("customer", "agent")
KEY = "sk-speech-0123456789"


@pytest.mark.slow
def test_playbook_solves_a_task_through_real_synthesis_and_recognition(duet, tmp_path):
    """With the default models. Whether Whisper tiny hears 555 or 5555 depends on the CPU."""
    need_speech_models()
    ran = duet(
        *("run", "telecom", "--task-ids", SHORT_TASK, "--trials", 1, "--slips", 0, "--out", "r"),
        *("--voice", "control"),
    )
    [record] = records("r")
    assert (ran.status, record.grade.strict) == (0, 1)
    errors, words = record.grade.measures["word_error"]
    assert errors / words < 0.3
    assert "piper" not in sys.modules

    [recording] = (tmp_path / "r").rglob("*.wav")
    with wave.open(io.BytesIO(recording.read_bytes())) as file:
        assert (file.getnchannels(), file.getframerate()) == (2, 8000)
        frames = from_pcm(file.readframes(file.getnframes())).reshape(-1, 2)
    for message in record.events[1:3]:
        part = frames[message.speech.start_ms * 8 : message.speech.end_ms * 8]
        assert [rms(side) > 1000 for side in part.T] == [message.side == s for s in SIDES]


@pytest.fixture
async def speech_server(monkeypatch):
    """OpenAI's two audio routes, in tones. `faults` are answered first."""
    monkeypatch.setattr("duetbench._players.models.failures.FIRST_BACKOFF", 0)
    tones, requests, faults = Tones(), [], []

    async def handle(request):
        speech = request.match_info["route"] == "speech"
        body = dict(await (request.json() if speech else request.post()))
        requests.append((request.path, request.headers.get("Authorization"), body))
        if faults:
            return web.Response(status=faults.pop(0), text=f"No, {KEY}.")
        if speech:
            return web.Response(body=await tones.synthesise(body["input"], body["voice"]))
        with body["file"].file as file:
            return web.json_response({"text": await tones.recognise(read_wav(file.read())[0], "")})

    app = web.Application()
    app.router.add_post("/v1/audio/{route}", handle)
    async with TestServer(app, host="127.0.0.1") as server:
        server.url, server.requests, server.faults = str(server.make_url("/v1")), requests, faults
        yield server


async def test_speech_endpoints_carry_a_run(speech_server, duet, monkeypatch, tmp_path):
    monkeypatch.setattr(
        "duetbench._voice.assembly.Silero", lambda: loudness
    )  # Tones are no speech.
    monkeypatch.setenv("SPEECH_KEY", KEY)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-for-this-server")
    args = {
        "recognition": "ears",
        "recognition_url": speech_server.url,
        "synthesis": "mouth",
        "synthesis_url": speech_server.url,
        "synthesis_args": {"api_key_env": "SPEECH_KEY", "speed": 1.1},
        "agent_voice": "ann",
        "customer_voices": ["bob"],
    }
    options = {"task_ids": [SHORT_TASK], "trials": 1, "slips": 0}
    await duetbench.arun(voice="control", voice_args=args, out="r", **options)
    [record] = records("r")
    assert record.grade.strict == 1
    assert all(event.speech for event in record.events if isinstance(event, Message))
    assert {(path, key, b["model"], b.get("voice")) for path, key, b in speech_server.requests} == {
        ("/v1/audio/speech", f"Bearer {KEY}", "mouth", "ann"),
        ("/v1/audio/speech", f"Bearer {KEY}", "mouth", "bob"),
        ("/v1/audio/transcriptions", None, "ears", None),
    }
    assert {b["speed"] for _, _, b in speech_server.requests if "voice" in b} == {1.1}
    manifest = (tmp_path / "r" / "run.json").read_text(encoding="utf-8")
    assert (json.loads(manifest)["setup"]["voice"]["name"], KEY in manifest) == ("control", False)

    # The server has come back on another port, and nothing is left to play.
    moved = args | {"synthesis_url": "http://127.0.0.1:9/v1"}
    assert (await duetbench.arun(voice="control", voice_args=moved, out="r", **options)).graded == 1

    await duetbench.agrade("r", out="regraded")
    copies = [tmp_path / run / "files" / f"{record.id}.wav" for run in ("r", "regraded")]
    assert copies[0].read_bytes() == copies[1].read_bytes()

    await duetbench.arun(out="text", **options)
    paired = duet("compare", "text", "r", "--json").json
    assert (paired["difference"], "voice" in " ".join(paired["differences"])) == (0, True)
    with pytest.raises(InputError, match="voice"):
        await duetbench.arun(voice="control_audio", voice_args=args, out="r", **options)


@pytest.mark.parametrize(
    ("faults", "error"),
    [
        ([429, 503], None),
        ([500] * 3, Outage),
        ([401], KeyRefused),
        ([404], Misconfigured),
        ([400], Misconfigured),
        ([200] * 3, Outage),
    ],
)
async def test_an_endpoint_retries_what_may_pass_and_hides_its_key(speech_server, faults, error):
    speech_server.faults += faults
    env, args = {"DUETBENCH_SYNTHESIS_API_KEY": KEY}, {"retries": 2}
    endpoint = HostedSpeech(
        Service("m", role="synthesis", url=speech_server.url, args=args, env=env, request_timeout=9)
    )
    if error:
        with pytest.raises(error) as raised:
            await Voice(endpoint, "v")("Hello there")
        assert KEY not in str(raised.value)
    else:
        assert len(await Voice(endpoint, "v")("Hello there")) == 3200
    await endpoint.close()


async def test_a_providers_speech_model_gets_its_key_and_address(speech_server, monkeypatch):
    monkeypatch.setattr("duetbench._voice.assembly.Silero", lambda: loudness)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", speech_server.url)
    args = {"recognition": "openai/whisper-1", "recognition_args": {"temperature": 0}}
    args |= {"synthesis": "openai/tts-1", "agent_voice": "ann", "customer_voices": ["bob"]}
    args |= {"max_seconds": 20}
    await duetbench.arun(voice="control", voice_args=args, task_ids=[SHORT_TASK], trials=1, out="r")
    assert {(key, b["model"], b.get("temperature")) for _, key, b in speech_server.requests} == {
        (f"Bearer {KEY}", "tts-1", None),
        (f"Bearer {KEY}", "whisper-1", "0"),
    }


async def test_a_cache_folder_under_home_is_expanded(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("DUETBENCH_CACHE", "~/kept")
    await Voice(Tones(), "v")("Hello there")
    assert [file.parts[-5] for file in tmp_path.rglob("*.wav")] == ["home"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--voice", "regualr"], "Did you mean 'regular'?"),
        (["--voice-args", "{}"], "Name a preset with --voice"),
        (["--voice", "control", "--mode", "no-user"], "nobody to call"),
        (["--agent", "gemini-live/any"], "Add --voice control"),
        (["--voice", "control", "--customer", "openai-realtime/any"], "can only be the agent"),
        ("{", "--voice-args is not valid JSON"),
        ('{"snr": 3}', "Did you mean 'snr_db'?"),
        ('{"packet_loss": 2}', "packet_loss: Input should be less than"),
        ('{"agent_voice": "alloy"}', "is no Piper voice"),
        ('{"recognition": "local/base"}', "is no recognition model"),
        ('{"recognition": "openai/whisper-small"}', "local/openai/whisper-small"),
        ('{"recognition": "openai/whisper-1"}', "Set OPENAI_API_KEY"),
        ('{"recognition_url": "http://127.0.0.1:1"}', 'add "recognition"'),
        ('{"recognition": "m", "recognition_url": "here"}', "recognition_url is not a valid URL"),
        ('{"recognition_args": {"retries": 1}}', "are for a model on a server"),
        ('{"recognition": "groq/m", "recognition_threads": 2}', "is for a local model"),
        ('{"recognition": "groq/m", "recognition_args": {"prices": {}}}', "is not counted"),
        ('{"synthesis": "local/kokoro"}', "local/piper"),
        ('{"synthesis": "openai/tts-1"}', "Give customer_voices as well"),
        (
            [
                *("--voice", "control", "--voice-args", '{"think_ms": 0}'),
                *("--agent", "gemini-live/any", "--agent-url", "ws://127.0.0.1:1"),
            ],
            "so it has no think_ms",
        ),
        ('{"background_folder": "noise"}', "Give snr_db as well"),
        ('{"snr_db": 9, "background_folder": "nowhere"}', "not a folder with .wav files"),
        ('{"snr_db": 9, "background_folder": "noise"}', "broken.wav: it is not a PCM WAV file"),
        ('{"snr_db": 9, "background_folder": "~/noise"}', "broken.wav: it is not a PCM WAV file"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(
    duet, tmp_path, monkeypatch, flags, message
):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "noise").mkdir()
    (tmp_path / "noise" / "._able.wav").write_bytes(b"what macOS keeps of able.wav")
    (tmp_path / "noise" / "able.wav").write_bytes(write_wav(44_100, tone(900, 200, 44_100)))
    (tmp_path / "noise" / "broken.wav").write_bytes(b"not audio")
    flags = ["--voice", "control", "--voice-args", flags] if isinstance(flags, str) else flags
    ran = duet("run", "--num-tasks", 1, "--out", "r", *flags)
    assert (ran.status, message in ran.words) == (2, True), ran.words
    assert not (tmp_path / "r").exists()


@pytest.mark.slow
def test_text_needs_none_of_the_extra_and_voice_says_how_to_get_it():
    script = """if True:
        import sys
        from duetbench._commands.cli import main
        assert main(["run", "--num-tasks", "1", "--trials", "1", "--json"]) == 0
        assert not [name for name in sys.modules if name.startswith(("duetbench._voice", "numpy"))]
        sys.modules["numpy"] = None
        sys.exit(main(["run", "--num-tasks", "1", "--voice", "control"]))
    """
    ran = in_subprocess("-c", script, command=[sys.executable])
    assert (ran.status, "pip install 'duetbench[voice]'" in ran.words) == (2, True), ran.words


def test_the_pages_name_every_setting_and_preset():
    for page, names in [
        ("voice.md", [*VoiceSettings.model_fields, *PRESETS]),
        ("voice-realtime.md", Arguments.model_fields),
    ]:
        text = (PROJECT / "docs" / page).read_text(encoding="utf-8")
        assert [name for name in names if f"`{name}`" not in text] == []
