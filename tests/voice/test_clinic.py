"""A user's domain and their agent at a URL, on the phone with the default speech models."""

import runpy

import pytest
from aiohttp.test_utils import TestServer

import duetbench
from duetbench._core.episode.events import results
from tests.support.outside import PROJECT
from tests.support.running import records
from tests.voice.parts import need_speech_models

pytestmark = pytest.mark.slow

CLINIC = PROJECT / "examples" / "clinic"


async def test_the_agent_searches_the_handbook_and_talks_the_patient_through_a_step():
    need_speech_models()
    application = runpy.run_path(str(CLINIC / "agent.py"))["application"]
    options = {"task_ids": ["consent-first"], "trials": 1, "slips": 0, "out": "r"}
    async with TestServer(application(careless=False), host="127.0.0.1") as agent:
        await duetbench.arun(CLINIC, agent=str(agent.make_url("/")), voice="control", **options)
    [record] = records("r")
    assert record.grade.strict == 1
    assert [(result.side, result.call.name) for _, result in results(record.events)] == [
        ("agent", "get_patient"),
        ("agent", "KB_search"),
        ("customer", "confirm_consent"),
        ("agent", "order_repeat"),
    ]
    assert tuple(record.grade.measures["documents_seen"]) == (1, 1)
