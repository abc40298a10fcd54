"""examples/clinic over a phone line, with tones from a server on loopback in place of speech."""

import wave
from pathlib import Path

import pytest

import duetbench
from duetbench import InputError, Message
from duetbench._voice import assembly
from tests.crossings.desk import LATE, agent, pass_rate
from tests.support.manual import free_port, listening
from tests.support.running import records
from tests.voice.parts import loudness
from tests.voice.test_running import speech_server  # noqa: F401


class Desk:
    """Once it is sent to a worker, that process too takes tones for speech."""

    def __call__(self, view):
        return agent(view)

    def __reduce__(self):
        return _in_worker, ()


def _in_worker():
    assembly.Silero = lambda: loudness
    return agent


@pytest.fixture
def phone(speech_server, monkeypatch):  # noqa: F811
    monkeypatch.setattr(assembly, "Silero", lambda: loudness)
    args = {"recognition": "ears", "recognition_url": speech_server.url, "agent_voice": "ann"}
    args |= {"synthesis": "mouth", "synthesis_url": speech_server.url, "customer_voices": ["bob"]}
    return {"voice": "control", "voice_args": args}


@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 2])
async def test_an_agent_searches_during_a_call_and_the_recording_is_kept(clinic, phone, workers):
    summary = await duetbench.arun(
        clinic, agent=Desk(), workers=workers, out="run", **LATE, **phone
    )
    [record] = records("run")
    assert pass_rate(summary) == 1
    assert all(e.speech for e in record.events if isinstance(e, Message) and e.text)
    with wave.open(f"run/files/{record.id}.wav") as recording:
        assert recording.getnframes() > 0
    assert duetbench.verify("run").mismatches == []
    assert duetbench.export("run", format="tau2", out="run.json").episodes == 1
    with pytest.raises(InputError, match="Export a text run"):
        duetbench.export("run", format="sft", out="sft.jsonl")


async def test_the_patient_takes_a_step_during_a_call(clinic, phone):
    options = LATE | {"task_ids": ["consent-first"], "mode": "oracle-plan"}
    assert pass_rate(await duetbench.arun(clinic, agent="oracle", **options, **phone)) == 1


async def test_a_remote_agent_takes_a_call(clinic, phone):
    port = free_port()
    with listening(f"python clinic/agent.py --port {port}", Path.cwd(), port):
        summary = await duetbench.arun(clinic, agent=f"http://127.0.0.1:{port}", **LATE, **phone)
    assert pass_rate(summary) == 1
