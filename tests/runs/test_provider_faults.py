"""What a whole run makes of a provider's fault: who is blamed, when it stops, and what it cost."""

import json
from pathlib import Path

import pytest

import duetbench
from duetbench import InputError, Move, Usage
from tests.support import gym
from tests.support.chat_server import HANG, ChatServer, Raw, tool_call
from tests.support.running import models, records, script

FREEZE = {"tool_calls": [tool_call("freeze", {"member_id": "M1"})]}
CUSTOMER = ["Freeze M1, please.", "###STOP###"]
FILTERED = {"content": "Blocked by our guardrail.", "finish_reason": "content_filter"}
OVERFLOW = Raw(400, {"error": {"code": "context_length_exceeded", "message": "Too long."}})
BROKEN = Raw(400, {"error": {"code": "tool_use_failed", "failed_generation": "<function=freeze{"}})


def run(server, suite=None, **options):
    return duetbench.run(suite or gym.suite(), **{**models(server), "out": "run", **options})


def manifest(folder="run"):
    return json.loads(Path(folder, "run.json").read_bytes())


def test_a_guardrails_notice_is_never_spoken_and_costs_the_agent_nothing(caplog):
    with ChatServer(script(agent=[FILTERED], customer=CUSTOMER)) as server:
        summary = run(server)
    assert (summary.graded, summary.ungraded_causes) == (0, {"refused": 1})
    assert "Blocked by" not in Path("run/episodes.jsonl").read_text(encoding="utf-8")
    assert "content_filter" in caplog.text


def test_a_filter_that_stops_every_episode_stops_the_run_and_each_resume_gets_further(caplog):
    with ChatServer(script(agent=[FILTERED], customer=CUSTOMER)) as server:
        played = []
        for _ in range(2):
            run(server, trials=40, concurrency=1)
            played.append(len({record.trial for record in records("run")}))
    assert played == [4, 8]
    assert "one episode after another was refused" in caplog.text


def test_a_filter_that_stops_some_episodes_does_not_stop_the_run():
    def respond(body):
        agent = [FILTERED] if body["seed"] % 4 == 0 else [FREEZE, "Done."]
        return script(agent=agent, customer=CUSTOMER)(body)

    with ChatServer(respond) as server:
        summary = run(server, trials=40)
    assert 0 < summary.ungraded < 20
    assert len(records("run")) == 40


def test_a_malformed_call_is_a_tool_error_that_counts_against_the_agent():
    with ChatServer(script(agent=[BROKEN], customer=CUSTOMER)) as server:
        run(server, max_errors=2)
    (record,) = records("run")
    assert (record.end.reason, record.end.fault, record.grade.strict) == (
        "too_many_errors",
        "agent",
        0,
    )
    assert "malformed" in record.events[3].text


@pytest.mark.parametrize("role", ["agent", "customer"])
def test_an_overflow_on_a_seats_first_request_stops_the_run(role):
    with ChatServer(script(**{"customer": CUSTOMER, role: [OVERFLOW]})) as server:
        with pytest.raises(InputError, match=f"{role} model.*first request"):
            run(server, trials=10, concurrency=1)
        assert len(server.requests) <= 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "temperature"),
    [
        (["--agent-llm-args", '{"top_p": 0.9}'], None),
        (['--agent-llm-args={"top_p": 0.9}'], None),
        (["--agent-llm-args", '{"top_p": 0.9, "temperature": 0.3}'], 0.3),
        (["--agent-args", '{"top_p": 0.9}'], 0),
    ],
)
def test_tau2s_arguments_replace_our_default_and_the_run_records_it(flags, temperature, duet):
    with ChatServer(lambda body: {"content": "Sorry, no."}) as server:
        model = ["--agent-llm", "m", "--agent-url", server.url, *flags]
        duet("run", *model, "--num-tasks", 1, "--trials", 1, "--max-steps", 4, "--out", "run")
    sent, recorded = server.requests[-1].body, manifest()["sent"]["agent"]
    assert (sent.get("temperature"), sent["top_p"]) == (temperature, 0.9)
    assert (recorded["route"], recorded["parameters"].get("temperature")) == ("chat", temperature)
    assert recorded["parameters"].keys() == sent.keys() - {"model", "messages", "tools"}


@pytest.mark.slow
def test_requests_that_time_out_use_up_the_budget():
    def respond(body):
        return HANG if body["model"] == "agent" else script(customer=CUSTOMER)(body)

    with ChatServer(respond) as server:
        dear = {"retries": 0, "prices": {"input": 1e6, "output": 0}}
        summary = run(server, agent_args=dear, request_timeout=1, trials=9, concurrency=1, budget=1)
    assert (len(records("run")), summary.usage["agent"].cost) == (1, None)


def test_a_resumed_run_remembers_what_its_trial_requests_cost():
    prices = {"input": 10_000, "output": 0}  # A dollar a request.
    with ChatServer(script(agent=[FREEZE, "Done."], customer=CUSTOMER)) as server:
        options = models(server, prices=prices) | {"no_preflight": False, "out": "run", "budget": 3}
        for _ in range(2):
            summary = duetbench.run(gym.suite(), **options)
    assert len(server.requests) == 3
    assert any("$2.00 went on trial requests" in note for note in summary.notes)


def test_the_budget_says_what_it_cannot_see_before_anything_is_spent(caplog):
    warned = []

    def agent(view):
        warned.append(caplog.text)
        return Move("No.")

    with ChatServer(script(customer=CUSTOMER)) as server:
        options = models(server, "customer") | {"budget": 1}
        silent = duetbench.run(gym.suite(), agent=agent, **options)
        telling = duetbench.run(
            gym.suite(), agent=lambda view: Move("No.", usage=Usage(1, 1)), **options
        )
    assert "counts the agent only as far as it reports" in warned[0]
    assert "cannot count the customer" in warned[0]
    assert [any("leaves it out" in n for n in one.notes) for one in (silent, telling)] == [
        True,
        False,
    ]
