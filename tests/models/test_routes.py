"""Each model gets the route and the settings that it needs, and the record says which."""

import asyncio
import json
from dataclasses import replace

import pytest

from duetbench import InputError
from duetbench._players.models import Outage, Request
from tests.models.hosts import HOSTS, KEY, each_format, refusal, says
from tests.models.talk import ASK, FREE, OK, after, error
from tests.support.chat_server import HANG, Raw, completion, tool_call

USE_RESPONSES = error(400, "Tools need /v1/responses for this model.", param="reasoning_effort")
COLD = {"temperature": 0.0}


def by_route(chat):
    return lambda body: says("responses") if "input" in body else chat


@pytest.mark.parametrize(
    ("host", "spec", "args", "path"),
    [
        ("openai", "gpt-5.6-sol", {}, "/responses"),
        ("openai", "gpt-5.4", {"reasoning_effort": "high"}, "/responses"),
        ("openai", "gpt-5.4", {}, "/chat/completions"),
        ("openai", "gpt-5.6-sol", {"reasoning_effort": "none"}, "/chat/completions"),
        ("azure-dated", "azure/gpt-5.6", {}, "/openai/v1/responses"),
        ("azure", "azure/ours", {"base_model": "azure/gpt-5.6"}, "/openai/v1/responses"),
    ],
)
async def test_a_known_model_takes_its_route_at_once(host, spec, args, path, at):
    model, server = at(host, by_route(OK), spec=spec, args=args)
    assert (await model.complete(ASK)).text == "Done."
    assert [request.path for request in server.requests] == [path]
    assert model.priced


async def test_an_unknown_model_goes_where_the_server_sends_it_and_keeps_its_effort(at):
    args = {"reasoning_effort": {"effort": "high", "summary": "auto"}, "drop_params": True}
    model, server = at("openai", by_route(USE_RESPONSES), spec="openai/next-month", args=args)
    replies = await asyncio.gather(*(model.complete(ASK) for _ in range(3)))
    assert [reply.text for reply in replies] == ["Done."] * 3
    assert (await model.complete(ASK)).usage.requests == 1
    assert server.requests[-1].body["reasoning"] == {"effort": "high", "summary": "auto"}
    assert (model.sent["route"], model.omitted) == ("responses", [])


async def test_your_own_server_gets_no_vendors_key_on_the_other_route(
    serve, open_model, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server = serve(by_route(USE_RESPONSES))
    await open_model(url=server.url).complete(ASK)
    assert server.requests[1].path == "/v1/responses"
    assert KEY not in str(server.requests[1].headers)


async def test_a_gateway_without_responses_is_asked_over_chat(at):
    model, server = at("openai", lambda b: error(404) if "input" in b else OK, spec="gpt-5.6-sol")
    await model.complete(ASK)
    await model.complete(ASK)
    assert [r.path for r in server.requests] == ["/responses", *["/chat/completions"] * 2]


async def test_reasoning_from_the_other_route_does_not_break_a_conversation(at):
    chat, _ = at("openai", says("openai", None))
    responses, _ = at("responses", says("responses"))
    assert (await responses.complete(after(await chat.complete(ASK)))).text == "Done."


async def test_a_deployment_is_treated_as_its_base_model(at):
    args = {"base_model": "gpt-5.2"}
    model, server = at("azure-responses", says("responses"), spec="azure/responses/a", args=args)
    await model.complete(ASK)
    assert "reasoning.encrypted_content" in server.requests[0].body["include"]


@pytest.mark.parametrize("name", ["anthropic", "vertex-claude"])
async def test_claude_gets_a_temperature_under_a_version_that_takes_one(name, at, warnings):
    model, server = at(name, says(name), defaults=COLD)
    await model.complete(replace(ASK, seed=1))
    (sent,) = server.requests
    assert (sent.body["temperature"], sent.headers["anthropic-version"]) == (0, "2023-06-01")
    assert not [warning for warning in warnings if "left out" in warning]


async def test_a_claude_that_takes_no_temperature_gets_the_current_version(at):
    model, server = at("anthropic-newer", says("anthropic"), defaults=COLD)
    await model.complete(ASK)
    assert server.requests[0].headers["anthropic-version"] > "2023-06-01"
    assert (model.omitted, "temperature" in server.requests[0].body) == (["temperature"], False)


async def test_claude_may_think_up_to_its_own_limit(at):
    known, server = at("anthropic-newer", says("anthropic"))
    await known.complete(ASK)
    assert (server.requests[0].body["max_tokens"], known.sent["streamed"]) == (128_000, True)

    def with_a_limit(body):
        if (asked := body["max_tokens"]) > 50_000:
            return error(400, f"max_tokens: {asked} > 50000, the most that this model writes")
        return says("anthropic")

    unknown, _ = at("anthropic", with_a_limit, spec="claude-limerick-9")
    await unknown.complete(ASK)
    assert (unknown.sent["parameters"]["max_tokens"], unknown.omitted) == (50_000, [])


@pytest.mark.slow
@each_format
async def test_a_reply_that_outlasts_the_time_out_arrives_as_a_stream(name, at):
    whole = await at(name, says(name, None))[0].complete(ASK)
    slow = replace(says(name, None), seconds=2.5)
    model, server = at(name, HANG, slow, request_timeout=2)
    reply = await model.complete(ASK)
    assert [(c.name, json.loads(c.arguments)) for c in reply.calls] == [
        (c.name, json.loads(c.arguments)) for c in whole.calls
    ]
    assert (reply.usage.output_tokens, reply.usage.dollars) == (20, whole.usage.dollars)
    assert (len(server.requests), model.sent["streamed"]) == (2, True)


@pytest.mark.slow
async def test_a_streamed_chat_reply_keeps_its_reasoning_and_every_call(serve, open_model):
    calls = [tool_call("look_up", {"parcel": p}, id=p) for p in ("P1", "P2")]
    message = {"content": "One moment.", "reasoning_content": "Hmm, two.", "tool_calls": calls}
    whole = await open_model(url=serve(message).url).complete(ASK)
    streamed = await open_model(url=serve(HANG, message).url, request_timeout=1).complete(ASK)
    assert replace(streamed, usage=None) == replace(whole, usage=None)


@pytest.mark.slow
async def test_a_stream_that_breaks_off_is_no_reply(serve, open_model):
    half = Raw(200, b'data: {"choices": [{"delta": {"content": "Your refund is"}}]}\n\n')
    model = open_model(url=serve(HANG, half).url, request_timeout=1, args={"retries": 2})
    with pytest.raises(Outage):
        await model.complete(ASK)


@pytest.mark.slow
async def test_a_server_that_will_not_stream_is_not_asked_again(serve, open_model):
    def respond(body):
        return error(400, "Streaming is not supported.") if body.get("stream") else OK

    server = serve(HANG, respond)
    assert (await open_model(url=server.url, request_timeout=1).complete(ASK)).text == "Done."
    assert [bool(request.body.get("stream")) for request in server.requests] == [False, True, False]


async def test_a_bedrock_role_that_may_not_stream_is_served_without(at):
    denied = refusal("bedrock", 403, "Not allowed: bedrock:InvokeModelWithResponseStream")
    model, server = at("bedrock", denied, says("bedrock"))
    await model.complete(ASK)
    assert [r.path.rpartition("/")[2] for r in server.requests] == ["converse-stream", "converse"]


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("openai", ["reasoning_effort"]),
        ("responses", ["reasoning", "effort"]),
        ("anthropic", ["thinking", "budget_tokens"]),
        ("gemini", ["generationConfig", "thinkingConfig"]),
        ("bedrock", ["additionalModelRequestFields", "thinking"]),
    ],
)
async def test_the_record_holds_what_the_provider_got_and_no_conversation(name, path, at):
    model, server = at(name, says(name), args={"reasoning_effort": "low", "api_secret": KEY})
    await model.complete(ASK)
    recorded, received = model.sent["parameters"], server.requests[0].body
    for key in path:
        recorded, received = recorded[key], received[key]
    assert recorded == received
    assert not [word for word in (KEY, "parcel", "P7") if word in json.dumps(model.sent)]


async def test_mistral_gets_its_own_names_and_a_top_p_beside_temperature_zero(serve, open_model):
    server = serve(OK)
    env = {"MISTRAL_API_KEY": KEY, "MISTRAL_API_BASE": server.url}
    await open_model("mistral/large", env=env, defaults=COLD).complete(
        Request(ASK.messages, seed=7)
    )
    body = server.requests[0].body
    assert (body["top_p"], body["random_seed"], "seed" in body) == (1, 7, False)


@pytest.mark.parametrize(
    ("spec", "key", "name"),
    [
        ("fireworks_ai/glm", "FIREWORKS_AI_API_KEY", "accounts/fireworks/models/glm"),
        ("fireworks/accounts/me/models/glm", "FIREWORKS_API_KEY", "accounts/me/models/glm"),
        ("together_ai/some/model", "TOGETHERAI_API_KEY", "some/model"),
    ],
)
async def test_litellms_names_of_models_and_keys(spec, key, name, open_model):
    assert open_model(spec, env={key: KEY}).settings["model"] == name


async def test_the_effort_disable_means_none(at):
    bodies = []
    for effort in ("disable", "none", "high"):
        model, server = at("gemini", says("gemini"), args={"reasoning_effort": effort})
        await model.complete(ASK)
        bodies.append(server.requests[0].body)
    assert bodies[0] == bodies[1] != bodies[2]


@pytest.mark.parametrize("args", [{"num_ctx": 32768}, {"options": {"num_ctx": 32768}}])
@pytest.mark.parametrize("where", [{"spec": "ollama_chat/a"}, {"url": "http://localhost:11434/v1"}])
async def test_a_context_length_that_ollama_would_ignore_is_refused(args, where, open_model):
    with pytest.raises(InputError, match="OLLAMA_CONTEXT_LENGTH"):
        open_model(**where, args=args)


async def test_only_the_final_answer_is_spoken_and_commentary_returns_to_its_author(at):
    reply = HOSTS["responses"].format.reply("Restart it.")
    (final,) = reply["output"]
    aside = final | {"id": "m0", "content": [final["content"][0] | {"text": "Checking."}]}
    reply["output"] = [aside | {"phase": "commentary"}, final | {"phase": "final_answer"}]
    model, server = at("responses-newer", Raw(200, reply))
    first = await model.complete(ASK)
    await model.complete(after(first))
    assert first.text == "Restart it."
    assert "Checking." in json.dumps(server.requests[1].body)


@pytest.mark.parametrize("thinks", [True, False])
async def test_blank_text_is_not_sent_back_to_claude(thinks, at):
    reply = HOSTS["anthropic"].format.reply()
    *thoughts, call = reply["content"]
    reply["content"] = [*(thoughts if thinks else []), {"type": "text", "text": "\n\n"}, call]
    model, server = at("anthropic", Raw(200, reply))
    await model.complete(after(await model.complete(ASK)))
    assert "text" not in [
        block["type"] for block in server.requests[1].body["messages"][-2]["content"]
    ]


@pytest.mark.parametrize(
    ("upstream", "cost"), [({"upstream_inference_cost": 1.5}, 1.75), ({}, None)]
)
async def test_with_your_own_key_openrouters_cost_is_only_a_fee(upstream, cost, serve, open_model):
    reply = completion(OK)
    reply["usage"] |= {"cost": 0.25, "is_byok": True, "cost_details": upstream}
    assert (await open_model(url=serve(Raw(200, reply)).url).complete(ASK)).usage.cost == cost


@pytest.mark.slow
async def test_time_outs_are_tried_less_often_and_presumed_to_cost(serve, open_model):
    args = {"retries": 4, "prices": {"input": 1e6, "output": 0}}
    model = open_model(url=serve(HANG).url, request_timeout=0.05, args=args)
    with pytest.raises(Outage) as raised:
        await model.complete(ASK)
    usage = raised.value.usage
    assert (usage.requests, usage.cost, usage.dollars) == (3, None, 0)
    assert usage.presumed_dollars == 3 * (ASK.size // 4)

    free = open_model(url=serve(HANG, OK).url, request_timeout=1, args=FREE)
    assert (await free.complete(ASK)).usage.cost == 0
