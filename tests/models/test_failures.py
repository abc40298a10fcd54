"""Retries, refusals, rejected parameters and the preflight."""

import asyncio
import random
from dataclasses import replace

import pytest

from duetbench._players.models import ContextOverflow, KeyRefused, Misconfigured, Outage, Refused
from tests.models.talk import ASK, FREE, OK, error
from tests.support.chat_server import HANG, ChatServer, Raw, tool_call

NOON = 1_800_014_400
"""Friday 15 January 2027, 12:00 GMT."""


@pytest.mark.parametrize(
    "headers",
    [
        {"Retry-After": "30"},
        {"retry-after-ms": "30000", "Retry-After": "1"},
        {"Retry-After": "Fri, 15 Jan 2027 12:00:30 GMT"},
    ],
)
async def test_a_rate_limit_is_waited_out(headers, serve, open_model, waits, monkeypatch):
    monkeypatch.setattr("time.time", lambda: NOON)
    server = serve(error(429, "Too many tokens a minute.", headers), OK)
    reply = await open_model(url=server.url).complete(ASK)
    assert server.requests[0].body == server.requests[1].body
    assert (reply.usage.requests, reply.usage.replies) == (2, 1)
    assert len(waits) == 1
    assert 30 <= waits[0] <= 33


@pytest.mark.parametrize(
    "trouble",
    [
        error(500),
        error(429, headers={"Retry-After": "soon"}),
        error(429, "You exceeded your current quota, retry in 5s."),
        Raw(502, b"<html>Bad gateway</html>"),
        Raw(200, b""),
        Raw(200, {"choices": []}),
        Raw(200, {"choices": [{"message": {"content": "Hal"}, "finish_reason": "error"}]}),
        error(200, "The upstream broke.", code=502),
    ],
)
async def test_lasting_trouble_backs_off_then_is_an_outage(trouble, serve, open_model, waits):
    model = open_model(url=serve(trouble).url, args={"retries": 3})
    state = random.getstate()
    with pytest.raises(Outage, match="4 attempts") as raised:
        await model.complete(ASK)
    assert raised.value.usage.requests == model.spent.requests == 4
    assert len(waits) == 3
    assert waits[0] < waits[1] < waits[2]
    assert random.getstate() == state


async def test_a_wait_of_hours_is_an_outage(serve, open_model, waits):
    server = serve(error(429, headers={"Retry-After": "7200"}))
    with pytest.raises(Outage, match="7200"):
        await open_model(url=server.url).complete(ASK)
    assert not waits


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (error(401, "Who are you?"), KeyRefused),
        (error(403, "No access."), KeyRefused),
        (error(400, "API key not valid."), KeyRefused),
        (error(200, "No auth.", code=401), KeyRefused),
        (error(404, "Nothing here."), Misconfigured),
        (error(400, code="model_not_found"), Misconfigured),
        (error(429, code="insufficient_quota"), Misconfigured),
        (error(402, "Add credit."), Misconfigured),
        (error(400, '"auto" tool choice requires --enable-auto-tool-choice'), Misconfigured),
        (Raw(307, {}, {"Location": "/elsewhere"}), Misconfigured),
        (error(400, code="context_length_exceeded"), ContextOverflow),
        (error(200, code="context_length_exceeded"), ContextOverflow),
        (Raw(400, {"message": "This model's maximum context length is 8192"}), ContextOverflow),
        (error(500, "the request exceeds the available context size"), ContextOverflow),
        (error(400, "The input is longer than the model's context length"), ContextOverflow),
        (
            Raw(400, [{"error": {"message": "exceeds the maximum number of tokens"}}]),
            ContextOverflow,
        ),
        (Raw(400, {"error": "Input is too long for requested model."}), ContextOverflow),
        (error(400, "The prompt was filtered."), Refused),
        (error(403, "Your input was flagged by moderation."), Refused),
    ],
)
async def test_what_cannot_pass_is_not_retried(answer, expected, serve, open_model):
    server = serve(answer)
    with pytest.raises(expected) as raised:
        await open_model(url=server.url, defaults={"temperature": 0}).complete(ASK)
    assert type(raised.value) is expected
    assert raised.value.usage.requests == len(server.requests) == 1


async def test_a_hung_request_is_cut_off_and_repeated(serve, open_model):
    model = open_model(url=serve(HANG).url, request_timeout=0.05, args={"retries": 1})
    with pytest.raises(Outage, match=r"2 attempts \(silent for 0.05 seconds.*--request-timeout"):
        await model.complete(ASK)


async def test_a_hung_request_blocks_no_other_and_can_be_cancelled(serve, open_model):
    server = serve(HANG, OK)
    model = open_model(url=server.url)
    hung = asyncio.create_task(model.complete(ASK))
    while not server.requests:  # noqa: ASYNC110 (the server has another event loop)
        await asyncio.sleep(0.01)
    assert (await model.complete(ASK)).text == "Done."
    hung.cancel()
    with pytest.raises(asyncio.CancelledError):
        await hung
    assert (model.spent.requests, model.spent.replies) == (2, 1)


def rejecting(*names):
    def respond(body):
        sent = [name for name in names if name in body]
        return error(400, f"Unsupported parameter: '{sent[0]}'") if sent else OK

    return respond


async def test_our_rejected_parameters_are_dropped_for_good(serve, open_model, warnings):
    server = serve(rejecting("temperature", "seed"))
    model = open_model(url=server.url, args=FREE | {"retries": 0}, defaults={"temperature": 0})
    request = replace(ASK, seed=3)
    await asyncio.gather(*(model.complete(request) for _ in range(5)))
    assert (await model.complete(request)).usage.requests == 1
    assert model.omitted == ["temperature", "seed"]
    assert len(warnings) == 2
    assert model.settings["parameters"] == {"temperature": 0}


async def test_a_rejected_parameter_of_the_users_is_an_error(serve, open_model):
    server = serve(rejecting("temperature"))
    model = open_model(
        role="judge", url=server.url, args={"temperature": 0}, defaults={"temperature": 0}
    )
    with pytest.raises(Misconfigured, match=r"rejected temperature.*--judge-args"):
        await model.complete(ASK)
    assert not model.omitted


async def test_drop_params_lets_the_users_parameters_give_way(serve, open_model):
    model = open_model(url=serve(rejecting("top_k")).url, args={"top_k": 5, "drop_params": True})
    await model.complete(ASK)
    assert model.omitted == ["top_k"]


async def test_one_conversation_cannot_discredit_a_working_parameter(serve, open_model):
    server = serve(OK, error(400, "Invalid signature in thinking block"), OK)
    model = open_model(url=server.url, args={"thinking": {"type": "enabled"}})
    await model.complete(ASK)
    with pytest.raises(Refused):
        await model.complete(ASK)


async def test_null_removes_a_default(serve, open_model):
    server = serve(rejecting("temperature", "seed"))
    args = {"temperature": None, "seed": None}
    model = open_model(url=server.url, args=args, defaults={"temperature": 0})
    await model.complete(replace(ASK, seed=3))
    assert len(server.requests) == 1


async def test_max_tokens_takes_its_newer_name_when_asked(serve, open_model):
    server = serve(error(400, "Use 'max_completion_tokens' instead.", param="max_tokens"), OK)
    await open_model(url=server.url, args={"max_tokens": 50}).complete(ASK)
    assert server.requests[1].body["max_completion_tokens"] == 50
    assert "max_tokens" not in server.requests[1].body


async def test_a_good_preflight_is_silent_and_counted(serve, open_model, warnings):
    server = serve({"tool_calls": [tool_call("ping")]})
    model = open_model(url=server.url, args=FREE)
    await model.check(tools=True)
    assert server.requests[0].body["tool_choice"] == "auto"
    assert (model.spent.requests, model.spent.input_tokens) == (1, 100)
    assert not warnings


@pytest.mark.parametrize("status", [401, 403])
async def test_the_preflight_raises_for_a_refused_key(status, serve, open_model):
    with pytest.raises(KeyRefused, match="Set DUETBENCH_CUSTOMER_API_KEY"):
        await open_model(role="customer", url=serve(error(status)).url).check(tools=False)


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (error(503, "Loading."), "Loading."),
        ({"content": '<tool_call>{"name": "ping"}</tool_call>'}, "tool parser"),
    ],
)
async def test_the_preflight_tries_once_and_warns(answer, said, serve, open_model, warnings):
    server = serve(answer)
    await open_model(url=server.url, args=FREE, defaults={"temperature": 0}).check(tools=True)
    assert len(server.requests) == len(warnings) == 1
    assert said in warnings[0]


async def test_the_preflight_warns_of_a_server_that_is_gone(open_model, warnings):
    with ChatServer(lambda _: OK) as server:
        model = open_model(url=server.url)
    await model.check(tools=False)
    assert server.url in warnings[0]
