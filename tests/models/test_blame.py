"""Whose fault a failed request is, in each provider's way of reporting it."""

import asyncio
import json
import ssl
import subprocess
from dataclasses import replace

import pytest
from aiohttp import web

import duetbench
from duetbench._players.models import (
    ChatMessage,
    ContextOverflow,
    Misconfigured,
    Outage,
    Refused,
    Request,
)
from tests.models.hosts import HOSTS, each_format, refusal, says
from tests.models.talk import ASK, FREE, OK, SYSTEM, after, error
from tests.support.chat_server import Raw, completion
from tests.support.streams import as_stream, frame

NOTICE = "This topic is not allowed."
CACHE_FULL = error(500, "Context size has been exceeded.")


def ended(name, reason, text=NOTICE):
    reply = HOSTS[name].format.reply(text)
    match name:
        case "openai":
            reply["choices"][0]["finish_reason"] = reason
        case "responses":
            reply |= {"status": "incomplete", "incomplete_details": {"reason": reason}}
        case "anthropic":
            reply["stop_reason"] = reason
        case "gemini":
            reply["candidates"][0]["finishReason"] = reason
        case "bedrock":
            reply["stopReason"] = reason
    return Raw(200, reply)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("openai", "content_filter"),
        ("openai", "sensitive"),
        ("responses", "content_filter"),
        ("anthropic", "refusal"),
        ("gemini", "SAFETY"),
        ("gemini", "RECITATION"),
        ("bedrock", "guardrail_intervened"),
    ],
)
async def test_a_filter_under_status_200_is_a_refusal_that_is_paid_for(name, reason, at):
    model, server = at(name, ended(name, reason))
    with pytest.raises(Refused, match=f"content filter.*{reason}") as raised:
        await model.complete(ASK)
    assert (len(server.requests), raised.value.usage.dollars > 0) == (1, True)


@pytest.mark.slow
async def test_a_blocked_prompt_is_a_refusal(at):
    model, _ = at("gemini", Raw(200, {"promptFeedback": {"blockReason": "BLOCKLIST"}}))
    with pytest.raises(Refused, match="BLOCKLIST"):
        await model.complete(ASK)


@pytest.mark.slow
async def test_a_models_own_refusal_is_its_words(at):
    reply = HOSTS["responses"].format.reply("")
    reply["output"][0]["content"] = [{"type": "refusal", "refusal": "I can't help."}]
    assert (await at("responses", Raw(200, reply))[0].complete(ASK)).text == "I can't help."


@pytest.mark.parametrize(
    ("name", "reason", "text"),
    [
        ("openai", "insufficient_system_resource", "Your ref"),
        ("openai", "abort", "Your ref"),
        ("openai", "gremlins", ""),
        ("gemini", "OTHER", ""),
    ],
)
async def test_a_reply_that_the_server_broke_off_is_asked_for_again(name, reason, text, at):
    model, _ = at(name, ended(name, reason, text), says(name))
    reply = await model.complete(ASK)
    assert (reply.text, reply.usage.requests, reply.usage.input_tokens) == ("Done.", 2, 200)


async def test_an_unknown_ending_does_not_discard_a_reply(at):
    assert (await at("openai", ended("openai", "gremlins", "Hi."))[0].complete(ASK)).text == "Hi."


THROUGH_A_ROUTER = completion({"finish_reason": "error"})
THROUGH_A_ROUTER["choices"][0]["native_finish_reason"] = "MALFORMED_FUNCTION_CALL"


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("openai", error(400, code="tool_use_failed", failed_generation="<function=look_up{")),
        ("openai", error(500, "error parsing tool call: raw='{\"note\": context length'")),
        ("openai", error(500, "Failed to parse tool call arguments as JSON: unexpected end")),
        ("openai", Raw(200, THROUGH_A_ROUTER)),
        ("gemini", ended("gemini", "MALFORMED_FUNCTION_CALL", "")),
        ("bedrock", ended("bedrock", "malformed_tool_use", "")),
        ("bedrock", refusal("bedrock", 424, "Model produced invalid sequence as part of ToolUse.")),
    ],
)
async def test_a_malformed_call_is_the_models_move_and_earns_no_retry(name, answer, at):
    model, server = at(name, answer, says(name))
    reply = await model.complete(ASK)
    assert ([call.name for call in reply.calls], len(server.requests)) == (["malformed_call"], 1)
    assert (await model.complete(after(reply))).text == "Done."


async def test_a_call_that_only_breaks_the_schema_reaches_our_own_check(serve, open_model):
    written = json.dumps({"name": "look_up", "arguments": {"parcel": 7}})
    server = serve(error(400, code="tool_use_failed", failed_generation=written))
    (call,) = (await open_model(url=server.url).complete(ASK)).calls
    assert (call.name, json.loads(call.arguments)) == ("look_up", {"parcel": 7})


@pytest.mark.slow
@pytest.mark.parametrize(
    "full", [CACHE_FULL, error(402, "Wait.", metadata={"reason": "in_flight_budget_exhausted"})]
)
async def test_requests_that_crowd_each_other_out_all_get_through(full, serve, open_model):
    flying = 0

    async def one_at_a_time(_):
        nonlocal flying
        flying += 1
        crowded = flying > 1
        await asyncio.sleep(0.02)
        crowded |= flying > 1
        flying -= 1
        return full if crowded else OK

    model = open_model(url=serve(one_at_a_time).url, args={"retries": 1})
    replies = await asyncio.gather(*(model.complete(ASK) for _ in range(16)))
    assert {reply.text for reply in replies} == {"Done."}


async def test_a_cache_that_others_keep_full_is_an_outage(serve, open_model):
    with pytest.raises(Outage, match="3 attempts"):
        await open_model(url=serve(CACHE_FULL).url, args={"retries": 2}).complete(ASK)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("openai", error(413, "Request too large for it on tokens per minute (TPM): Limit 6000")),
        ("openai", error(429, "Request too large for it on tokens per min (TPM): Limit 30000")),
        ("anthropic", error(400, "No funds.", type="billing_error")),
        (
            "gemini",
            Raw(400, {"error": {"status": "FAILED_PRECONDITION", "message": "Add billing"}}),
        ),
    ],
)
async def test_a_limit_of_the_account_stops_the_run(name, answer, at):
    model, server = at(name, answer)
    with pytest.raises(Misconfigured, match="quota or credit"):
        await model.complete(ASK)
    assert len(server.requests) == 1


@pytest.mark.slow
@each_format
async def test_an_unknown_refusal_stops_the_run_only_if_every_request_gets_it(name, at):
    never = refusal(name, 400, "Closed for stocktaking.")
    with pytest.raises(Misconfigured, match=r"every request.*stocktaking.*--agent"):
        await at(name, never)[0].complete(ASK)
    with pytest.raises(Misconfigured, match="stocktaking"):
        await at(name, never)[0].check(tools=True)
    with pytest.raises(Refused, match="this conversation"):
        await at(name, never, says(name))[0].complete(ASK)


async def test_an_overflow_before_the_model_has_spoken_is_a_setting(serve, open_model):
    model = open_model(url=serve(error(400, "exceeds the available context size")).url)
    with pytest.raises(Misconfigured, match=r"first request.*--ctx-size"):
        await model.complete(replace(ASK, opening=True))
    with pytest.raises(ContextOverflow):
        await model.complete(ASK)


async def test_room_reserved_for_the_reply_is_not_the_players_overflow(serve, open_model):
    tight = error(400, "'max_tokens' is too large: 30000. The maximum context length is 32768.")
    server = serve(lambda body: tight if "max_tokens" in body else OK)
    model = open_model(url=server.url, args={"max_tokens": 30_000})
    with pytest.raises(Misconfigured, match="Lower or remove max_tokens"):
        await model.complete(replace(ASK, opening=True))
    assert (await model.complete(ASK)).text == "Done."
    await model.complete(ASK)
    assert server.requests[-2].body["max_tokens"] == 30_000


@pytest.fixture
async def untrusted_address():
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=me -keyout key.pem -out own.pem"
    await asyncio.to_thread(subprocess.run, command.split(), check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("own.pem", "key.pem")
    runner = web.AppRunner(web.Application())
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=context).start()
    yield f"https://127.0.0.1:{runner.addresses[0][1]}"
    await runner.cleanup()


@pytest.mark.slow
@each_format
async def test_an_untrusted_certificate_stops_at_once(name, untrusted_address, open_model, waits):
    host = HOSTS[name]
    model = open_model(host.spec, env=host.env | {host.url_variable: untrusted_address})
    with pytest.raises(Misconfigured, match="SSL_CERT_FILE"):
        await model.complete(ASK)
    assert not waits


async def test_a_remote_agents_certificate_is_not_its_failure(untrusted_address):
    with pytest.raises(duetbench.InputError, match="SSL_CERT_FILE"):
        await duetbench.arun(agent=untrusted_address, num_tasks=1)


def tokens(messages):
    return sum(len(message["content"]) // 4 + 3 for message in messages)


def drops_old_messages(messages):
    system, *rest = messages
    while len(rest) > 1 and tokens([system, *rest]) > 4096:
        del rest[0]
    return tokens([system, *rest])


def halves_the_window(messages):
    return 2050 if tokens(messages) > 4096 else tokens(messages)


def drops_the_middle(messages):
    kept = list(messages)
    while len(kept) > 3 and tokens(kept) > 4096:
        del kept[2]
    return min(tokens(kept), 4096)


def counts_only_what_is_not_cached():
    seen = set()

    def count(messages):
        prefixes = [json.dumps(messages[: n + 1]) for n in range(len(messages))]
        new = [message for message, key in zip(messages, prefixes, strict=True) if key not in seen]
        seen.update(prefixes)
        return tokens(new)

    return count


async def converse(serve, open_model, count, policy=8000):
    """Thirty turns of about 200 tokens each. Gives a stop and its true size, or the requests."""

    def respond(body):
        usage = {"prompt_tokens": count(body["messages"]), "completion_tokens": 2}
        return Raw(200, completion(OK) | {"usage": usage})

    model = open_model(url=(server := serve(respond)).url, args=FREE)
    messages = [replace(SYSTEM, text="x" * policy)]
    try:
        for turn in range(30):
            messages.append(ChatMessage("user", f"{turn} " + "y" * 800))
            messages.append(
                ChatMessage("assistant", (await model.complete(Request(messages))).text)
            )
    except Misconfigured as stop:
        return stop, Request(messages).size // 4
    return None, len(server.requests)


@pytest.mark.parametrize("count", [drops_old_messages, halves_the_window, drops_the_middle])
@pytest.mark.parametrize("policy", [8000, 15_000])
async def test_a_server_that_drops_part_of_the_prompt_is_caught_as_it_begins(
    count, policy, serve, open_model
):
    stop, size = await converse(serve, open_model, count, policy)
    assert "OLLAMA_CONTEXT_LENGTH" in str(stop)
    assert 3900 < size < 4400


@pytest.mark.parametrize(
    ("count", "most_requests"),
    [
        (tokens, 30),
        (lambda messages: 2048, 32),
        (lambda messages: tokens(messages) // 2, 45),
        (counts_only_what_is_not_cached(), 45),
    ],
)
async def test_an_odd_count_alone_stops_nothing(count, most_requests, serve, open_model):
    stop, requests = await converse(serve, open_model, count)
    assert stop is None
    assert requests <= most_requests


UNPARSED = "error parsing tool call: raw='{'"


@pytest.mark.slow
@each_format
async def test_a_malformed_call_earns_no_retry_in_any_format(name, at):
    model, server = at(name, refusal(name, 503, UNPARSED), says(name))
    assert [call.name for call in (await model.complete(ASK)).calls] == ["malformed_call"]
    assert len(server.requests) == 1


def broken_off(name, words):
    """A stream that begins well, and then reports an error."""
    path = {"bedrock": "converse-stream", "responses": "/responses"}.get(name, "/messages")
    kind, whole = as_stream(path, HOSTS[name].format.reply("Hm."))
    if name == "bedrock":
        start = whole[: int.from_bytes(whole[:4])]
        error = frame("modelStreamErrorException", {"message": words}, "exception")
    else:
        start = whole[: whole.index(b"\n\n") + 2]
        event = {"type": "error", "error": {"type": "api_error", "message": words}}
        error = f"event: error\ndata: {json.dumps(event)}\n\n".encode()
    return Raw(200, start + error, {"Content-Type": kind})


@pytest.mark.slow
@pytest.mark.parametrize("name", ["responses", "anthropic", "bedrock"])
async def test_a_malformed_call_earns_no_retry_in_a_stream(name, at):
    model, server = at(name, broken_off(name, UNPARSED), says(name))
    model._sender.start_streaming()
    assert [call.name for call in (await model.complete(ASK)).calls] == ["malformed_call"]
    assert len(server.requests) == 1


@pytest.mark.slow
@each_format
async def test_a_full_cache_is_no_overflow_in_any_format(name, at):
    model, _ = at(name, refusal(name, 400, "Context size has been exceeded."), says(name))
    assert (await model.complete(ASK)).text == "Done."


@pytest.mark.parametrize("words", ["My credit balance?", "A context window", "tool_use_failed"])
@pytest.mark.parametrize("field", ["flagged_input", "input"])
async def test_the_conversations_own_words_in_an_error_decide_nothing(field, words, at):
    model, _ = at("openai", error(400, "Input was flagged", metadata={field: words}))
    with pytest.raises(Refused):
        await model.complete(ASK)


async def test_a_request_without_room_is_not_repeated_for_ever(at):
    no_room = error(400, "max_tokens leaves no room in the context length")
    limits = {"max_tokens": 900, "max_completion_tokens": 900}
    model, server = at("openai", *[no_room] * 9, OK, args=limits)
    with pytest.raises(ContextOverflow):
        await model.complete(ASK)
    assert len(server.requests) == 2


@pytest.mark.slow
async def test_our_own_reply_limit_does_not_stop_a_run_with_a_long_prompt(at):
    words = "input length and `max_tokens` exceed context limit: 150000 + 64000 > 200000"

    def respond(body):
        return error(400, words) if body["max_tokens"] > 50_000 else says("anthropic")

    model, server = at("anthropic", respond)
    assert (await model.complete(replace(ASK, opening=True))).text == "Done."
    assert [one.body["max_tokens"] for one in server.requests] == [64_000, 50_000]


@pytest.mark.parametrize("status", [403, 404])
async def test_a_firewall_that_blocks_one_conversation_does_not_stop_the_run(status, at):
    blocked = Raw(status, b"<html>Attention required</html>")
    model, _ = at("openai", OK, blocked, OK, blocked)
    await model.complete(ASK)
    with pytest.raises(Refused, match="Attention required"):
        await model.complete(ASK)
    with pytest.raises(Misconfigured):
        await model.complete(ASK)


async def test_one_customers_endless_opening_does_not_stop_the_run(at):
    model, _ = at("openai", OK, error(400, "This exceeds the context length."))
    await model.complete(replace(ASK, opening=True))
    with pytest.raises(Refused, match="context length"):
        await model.complete(Request([SYSTEM, ChatMessage("user", "Hi " * 9000)], opening=True))
    with pytest.raises(Misconfigured, match="first request"):
        await model.complete(replace(ASK, opening=True))
