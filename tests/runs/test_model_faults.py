"""Whole runs against a model server that misbehaves."""

import asyncio
import json
from pathlib import Path

import pytest

import duetbench
from duetbench import InputError, Result
from duetbench._runs.run import Run
from duetbench._runs.settings import RunOptions
from tests.support import gym
from tests.support.chat_server import HANG, ChatServer, Raw, tool_call
from tests.support.logs import failed
from tests.support.running import flags, models, records, said, script

FREEZE = {"tool_calls": [tool_call("freeze", {"member_id": "M1"})]}
AGENT = [FREEZE, "It is frozen."]
CUSTOMER = ["Freeze M1, please.", "###STOP###"]
OVERFLOW = Raw(400, {"error": {"code": "context_length_exceeded", "message": "Too long."}})
OVERFLOW_IN_WORDS = Raw(400, {"error": {"message": "The maximum context length is 8192 tokens."}})


def run(server, suite=None, **options):
    summary = duetbench.run(suite or gym.suite(), **{**models(server), "out": "run", **options})
    return summary, records("run")[0]


def bodies(server, model):
    return [request.body for request in server.requests if request.body["model"] == model]


def everything_saved():
    return "".join(file.read_text(encoding="utf-8") for file in Path("run").iterdir())


def test_the_customer_sees_itself_as_the_assistant_and_its_own_tools():
    with ChatServer(script(agent=AGENT, customer=CUSTOMER)) as server:
        summary, _ = run(server)
    last = bodies(server, "customer")[-1]
    assert [(m["role"], m["content"]) for m in last["messages"][1:]] == [
        ("user", "Hi! How can I help you today?"),
        ("assistant", "Freeze M1, please."),
        ("user", "It is frozen."),
    ]
    assert "must come from a tool result" in last["messages"][0]["content"]
    assert [tool["function"]["name"] for tool in last["tools"]] == ["sign_in"]
    assert summary.headline.pass_hat_k == {1: 1}


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        ({"content": None, "reasoning_content": "Let me see", "tool_calls": None}, "empty_reply"),
        ({"content": None, "reasoning_content": "Let me", "finish_reason": "length"}, "truncated"),
        ({"content": "\n\n", "tool_calls": []}, "empty_reply"),
    ],
)
def test_an_empty_reply_is_a_counted_failure_with_no_second_try(reply, kind):
    with ChatServer(script(agent=[reply], customer=CUSTOMER)) as server:
        summary, record = run(server)
        run(server)
    assert (summary.graded, record.grade.strict, failed(record.grade)[0]) == (1, 0, kind)
    assert (record.events[1].text, record.usage["agent"].input_tokens) == (CUSTOMER[0], 100)
    assert len(bodies(server, "agent")) == 1


def test_nudging_an_empty_agent_is_a_recorded_option():
    def respond(body):
        if body["model"] == "agent" and body["messages"][-1]["content"] == CUSTOMER[0]:
            return {"content": ""}
        return script(agent=AGENT, customer=CUSTOMER)(body)

    with ChatServer(respond) as server:
        summary, record = run(server, nudges=1)
    assert (record.grade.strict, summary.setup["nudges"], record.usage["agent"].replies) == (
        1,
        1,
        3,
    )


def test_a_customers_first_turn_may_be_a_call_and_its_empty_turn_gets_a_reminder():
    mixed = {"content": "Get me a person.", "tool_calls": [tool_call("sign_in")]}

    def respond(body):
        if body["model"] == "agent":
            return {"content": "I cannot."}
        if "empty" in (body["messages"][-1]["content"] or ""):
            return {"content": "I am signed in."}
        return script(customer=[mixed, "", "###STOP###"])(body)

    with ChatServer(respond) as server:
        _, record = run(server)
    assert [event.text for event in record.events[2:4]] == [
        "Your membership is active.",
        "I am signed in.",
    ]


def test_a_customer_that_stays_empty_is_the_customers_error():
    with ChatServer(script(agent=AGENT, customer=[""])) as server:
        summary, record = run(server)
    assert (summary.ungraded, record.grade.findings[0].party) == (1, "customer")
    assert len({json.dumps(body) for body in bodies(server, "customer")}) == 3


@pytest.mark.parametrize("arguments", ['{"member_id": "M', "", "null", "[1]"])
def test_bad_arguments_are_a_tool_error_and_the_next_request_is_valid(arguments):
    bad = {"tool_calls": [tool_call("freeze", arguments)]}
    with ChatServer(script(agent=[bad, *AGENT], customer=CUSTOMER)) as server:
        _, record = run(server)
    assert (record.events[3].error, record.grade.strict) == (True, 1)
    call, result = bodies(server, "agent")[1]["messages"][-2:]
    assert isinstance(json.loads(call["tool_calls"][0]["function"]["arguments"]), dict)
    assert result["tool_call_id"] == call["tool_calls"][0]["id"]


def test_bad_arguments_count_towards_the_cap():
    bad = {"tool_calls": [tool_call("freeze", "{")]}
    with ChatServer(script(agent=[bad], customer=CUSTOMER)) as server:
        _, record = run(server, max_errors=2)
    assert (record.end.reason, record.grade.strict) == ("too_many_errors", 0)


def test_parallel_calls_that_share_an_id_each_get_their_result():
    calls = [tool_call("get_member", {"member_id": m}, id="same") for m in ("M1", "M2", "M9")]
    with ChatServer(script(agent=[{"tool_calls": calls}, *AGENT], customer=CUSTOMER)) as server:
        run(server)
    sent, *results = bodies(server, "agent")[1]["messages"][-4:]
    ids = [call["id"] for call in sent["tool_calls"]]
    assert [result["tool_call_id"] for result in results] == ids
    assert len(set(ids)) == 3
    assert all(word in r["content"] for word, r in zip(("Ana", "Bo", "M9"), results, strict=True))


def test_the_preflight_warns_of_a_server_that_does_not_parse_tool_calls(duet):
    markup = '<tool_call>{"name": "ping", "arguments": {}}</tool_call>'
    with ChatServer(lambda body: {"content": markup}) as server:
        ran = duet(
            "run", "--agent", "m", "--agent-url", server.url, "--num-tasks", 1, "--trials", 1
        )
    assert server.requests[0].body["tools"][0]["function"]["name"] == "ping"
    assert (ran.status, "tool parser" in ran.words) == (0, True)


def test_reasoning_returns_to_its_author_also_after_a_resume_and_reaches_nobody_else():
    down = [True]

    def respond(body):
        role, own = body["model"], [m for m in body["messages"][2:] if m["role"] == "assistant"]
        if any(message.get("reasoning_content") != f"{role} muses" for message in own):
            return Raw(400, {"error": {"message": "The reasoning is missing."}})
        if role == "agent" and said(body) == 1 and down:
            return Raw(503, {"error": {"message": down.pop()}})
        return script(agent=AGENT, customer=CUSTOMER)(body) | {"reasoning_content": f"{role} muses"}

    with ChatServer(respond) as server:
        assert run(server)[0].ungraded == 1
        summary, record = run(server)
    assert (record.grade.strict, summary.setup["agent"]["return_reasoning"]) == (1, True)
    assert "customer muses" not in json.dumps(bodies(server, "agent"))
    assert "agent muses" not in json.dumps(bodies(server, "customer"))


def test_inline_thinking_neither_stops_the_conversation_nor_counts_as_said():
    customer = ["<think>not ###STOP### yet</think>Freeze M1.", "###STOP###"]
    agent = [FREEZE, "<think>The fee is 10 dollars.</think>Done."]
    suite = gym.suite(gym.task(expect={"solution": [gym.FREEZE], "says": ["10 dollars"]}))
    with ChatServer(script(agent=agent, customer=customer)) as server:
        _, record = run(server, suite)
    assert failed(record.grade) == ["missing_fact"]
    assert bodies(server, "agent")[0]["messages"][-1]["content"] == "Freeze M1."
    assert bodies(server, "customer")[1]["messages"][-1]["content"] == "Done."


def test_each_role_reaches_only_its_own_endpoint_and_no_key_is_saved(monkeypatch, caplog):
    monkeypatch.setenv("DUETBENCH_CUSTOMER_API_KEY", "customer-secret-key")
    Path(".env").write_text("DUETBENCH_JUDGE_API_KEY=judge-secret-key\n", encoding="utf-8")
    suite = gym.suite(gym.task(expect={"solution": [gym.FREEZE], "judged": ["It was polite."]}))
    refusal = Raw(500, {"error": {"message": "Something is wrong with judge-secret-key."}})
    with (
        ChatServer(script(agent=AGENT)) as agent,
        ChatServer(script(customer=CUSTOMER)) as customer,
        ChatServer(lambda body: refusal) as judge,
    ):
        options = models(agent, "agent", api_key="agent-secret-key") | models(customer, "customer")
        summary = duetbench.run(suite, **options | models(judge, "judge"), out="run")
    for role, server in {"agent": agent, "customer": customer, "judge": judge}.items():
        assert {r.headers["Authorization"] for r in server.requests} == {
            f"Bearer {role}-secret-key"
        }
    assert "secret-key" not in everything_saved() + json.dumps(summary.to_json()) + caplog.text


def test_a_rejected_default_parameter_is_a_recorded_omission():
    def respond(body):
        if "temperature" in body:
            error = {"message": "Unsupported parameter: 'temperature'", "param": "temperature"}
            return Raw(400, {"error": error})
        for message in body["messages"]:
            assert all(set(c) == {"id", "type", "function"} for c in message.get("tool_calls", ()))
        return script(agent=AGENT, customer=CUSTOMER)(body)

    with ChatServer(respond) as server:
        summary, record = run(server)
        with pytest.raises(InputError, match="temperature"):
            run(server, agent_args={"temperature": 0.5}, out="other")
    assert record.grade.strict == 1
    assert json.loads(Path("run/run.json").read_bytes())["omitted_parameters"]["agent"] == [
        "temperature"
    ]
    assert "does not take temperature" in summary.notes[0]


@pytest.mark.parametrize("overflow", [OVERFLOW, OVERFLOW_IN_WORDS])
@pytest.mark.parametrize(("role", "strict"), [("agent", 0), ("customer", None)])
def test_a_context_overflow_is_not_retried_and_is_blamed_on_its_owner(overflow, role, strict):
    replies = {"agent": ["Go on."], "customer": ["And more."]}
    replies[role] = [*replies[role] * 11, overflow]
    with ChatServer(script(**replies)) as server:
        _, record = run(server, agent_args={}, customer_args={})
    finding = record.grade.findings[0]
    assert (record.grade.strict, finding.party, finding.kind) == (strict, role, "context_overflow")
    assert (len(bodies(server, role)), len(record.events) >= 24) == (12, True)


def test_flooding_the_customer_again_becomes_the_agents_failure():
    with ChatServer(script(agent=["Blah."], customer=["Hi.", OVERFLOW])) as server:
        verdicts = [run(server)[1].grade.strict for _ in range(2)]
    assert verdicts == [None, 0]


def test_trimming_is_opt_in_and_keeps_each_call_with_its_result():
    looks = iter(range(9))

    def respond(body):
        if body["model"] == "customer":
            return script(customer=CUSTOMER)(body)
        messages = body["messages"]
        calls = [call["id"] for message in messages for call in message.get("tool_calls", ())]
        assert calls == [m["tool_call_id"] for m in messages if m["role"] == "tool"]
        assert messages[2]["content"] == CUSTOMER[0]
        if len(messages) > 8:
            return OVERFLOW
        if (n := next(looks, None)) is None:
            return {"content": "Done."}
        return {"tool_calls": [tool_call("freeze", {"member_id": "M1"}, f"call_{n}")]}

    with ChatServer(respond) as server:
        summary, record = run(server, trim_context=True)
    assert (record.grade.strict, summary.setup["trim_context"]) == (1, True)


def test_a_rate_limit_repeats_only_that_request_after_the_wait_it_names():
    limited = [Raw(429, {"error": {"message": "Slow down."}}, {"Retry-After": "30"})]
    refund = {"tool_calls": [tool_call("refund", {"payment_id": "P1", "amount": 5})]}

    def respond(body):
        if body["model"] == "agent" and said(body) == 1 and limited:
            return limited.pop()
        return script(agent=[refund, "Done."], customer=CUSTOMER)(body)

    waits = []

    async def wait(seconds):
        waits.append(seconds)

    with ChatServer(respond) as server:
        planned = Run(RunOptions(gym.suite(), **models(server, retries=1), out="run"))
        planned.match.models["agent"].sleep = wait
        summary = asyncio.run(planned.finish())
    first, limited_one, repeat = bodies(server, "agent")
    assert (limited_one == repeat != first, len(waits), waits[0] >= 30) == (True, 1, True)
    assert sum(isinstance(event, Result) for event in records("run")[0].events) == 1
    assert (summary.usage["agent"].requests, summary.usage["agent"].replies) == (3, 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("limit", "cause"), [("request_timeout", "outage"), ("timeout", "timeout")]
)
def test_a_deadline_interrupts_a_hung_call_while_others_go_on(limit, cause):
    hung = gym.task("hung", customer={"wants": "To hang."})

    def respond(body):
        if "To hang." in body["messages"][0]["content"]:
            return HANG
        return script(agent=AGENT, customer=CUSTOMER)(body)

    with ChatServer(respond) as server:
        summary, _ = run(server, gym.suite(hung, gym.task()), **{limit: 2})
    assert (summary.graded, summary.ungraded_causes) == (1, {cause: 1})


@pytest.mark.parametrize("preflight", [True, False])
def test_a_refused_key_stops_the_run_at_once(duet, preflight):
    with ChatServer(lambda body: Raw(401, {"error": {"message": "Bad key."}})) as server:
        options = models(server, "agent") | {"concurrency": 1}
        if preflight:
            del options["no_preflight"]
        ran = duet("run", *flags(options))
    assert (ran.status, len(server.requests), "key" in ran.err) == (2, 1, True)


def test_an_unknown_model_stops_the_run(duet):
    missing = Raw(404, {"error": {"code": "model_not_found", "message": "No such model."}})
    with ChatServer(lambda body: missing) as server:
        ran = duet("run", "--agent", "qwen3:8b", "--agent-url", server.url)
    assert (ran.status, "qwen3:8b" in ran.err, "Traceback" in ran.err) == (2, True, False)


def test_provider_errors_never_leave_a_bare_hundred_percent(duet):
    seeds = []

    def respond(body):
        seeds.append(body["seed"])
        if body["seed"] != seeds[0]:
            return Raw(500, {"error": {"message": "Down."}})
        return script(agent=AGENT, customer=CUSTOMER)(body)

    with ChatServer(respond) as server:
        run(server, gym.suite(*map(gym.task, "abcd")))
    text, data = duet("report", "run"), duet("report", "run", "--json")
    assert (text.status, data.status) == (3, 3)
    for words in ("1 of 4 graded", "pass^1 25.0%", "With errors excluded, 100.0%"):
        assert words in text.words
    assert [data.json[key] for key in ("planned", "graded", "ungraded")] == [4, 1, 3]
    assert data.json["scores"]["strict"]["pass_hat_k"] == {"1": 0.25}


def test_an_unknown_price_is_unknown_with_one_warning_a_model(duet, caplog):
    with ChatServer(script(agent=AGENT, customer=CUSTOMER)) as server:
        summary, _ = run(server, trials=3)
    usage = summary.to_json()["usage"]["agent"]
    assert (usage["cost"], usage["input_tokens"], usage["output_tokens"]) == (None, 600, 120)
    assert len(caplog.records) == 2
    assert "unknown" in duet("report", "run").out


def test_a_budget_stops_cleanly_and_the_resumed_run_repeats_no_request():
    prices = {"input": 3000, "output": 0}  # 30 cents a request.
    with ChatServer(script(agent=AGENT, customer=CUSTOMER)) as server:
        options = models(server, prices=prices) | {"trials": 3, "concurrency": 1, "out": "run"}
        stopped = duetbench.run(gym.suite(), **options, budget=1.4)
        assert (stopped.graded, len(server.requests)) == (1, 5)
        assert duetbench.run(gym.suite(), **options, budget=1.4).graded == 1
        resumed = duetbench.run(gym.suite(), **options, budget=10)
    assert (resumed.headline.pass_hat_k[3], len(server.requests)) == (1, 12)
    assert sum(used.cost for used in resumed.usage.values()) == pytest.approx(3.6)
    regraded = duetbench.grade("run", domain=gym.suite()).summary
    assert sum(used.requests for used in regraded.usage.values()) == 12
