"""What Chat Completions replies turn into, and what goes back."""

import json
from dataclasses import replace

import pytest

from duetbench._players.models import ChatMessage, Request
from tests.models.talk import ASK, FREE, LOOK_UP, OK, SYSTEM, after, error
from tests.support.chat_server import Raw, completion, tool_call


@pytest.fixture
def exchange(serve, open_model):
    """Get `message` as a reply, go on, and return the reply and the messages sent next."""

    async def run(message, edit=lambda reply: reply):
        server = serve(message, OK)
        model = open_model(url=server.url, args=FREE)
        reply = await model.complete(ASK)
        await model.complete(after(edit(reply)))
        return reply, server.requests[1].body["messages"][len(ASK.messages) :]

    return run


async def test_a_request_holds_only_standard_fields(serve, open_model):
    server = serve(OK)
    model = open_model("org/model:8b", url=server.url, defaults={"temperature": 0})
    await model.complete(replace(ASK, seed=7))
    assert server.requests[0].path == "/v1/chat/completions"
    assert server.requests[0].body == {
        "model": "org/model:8b",
        "messages": [{"role": m.role, "content": m.text} for m in ASK.messages],
        "tools": [{"type": "function", "function": vars(LOOK_UP)}],
        "tool_choice": "auto",
        "temperature": 0,
        "seed": 7,
    }


async def test_tool_settings_are_not_sent_without_tools(serve, open_model):
    server = serve(OK)
    model = open_model(url=server.url, args={"parallel_tool_calls": False, "tool_choice": "auto"})
    await model.complete(Request(ASK.messages))
    assert set(server.requests[0].body) == {"model", "messages"}


async def test_calls_go_back_with_only_id_type_and_function(exchange):
    call = tool_call("look_up", {"parcel": "P7"})
    reply, sent = await exchange({"tool_calls": [{**call, "index": 0}], "annotations": []})
    assert reply.native is None
    assert sent == [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "content": "In the van.", "tool_call_id": "call_1"},
    ]


@pytest.mark.parametrize("arguments", ['{"parcel": "a', "", "null", "[1]", '{"a": NaN}'])
async def test_broken_arguments_are_reported_but_not_sent_back(arguments, exchange):
    reply, sent = await exchange({"tool_calls": [tool_call("look_up", arguments)]})
    assert reply.calls[0].arguments == arguments
    assert sent[0]["tool_calls"][0]["function"]["arguments"] == "{}"


async def test_arguments_that_arrive_parsed_become_text(exchange):
    call = {"id": "a", "function": {"name": "look_up", "arguments": {"parcel": "P7"}}}
    reply, _ = await exchange({"tool_calls": [call]})
    assert json.loads(reply.calls[0].arguments) == {"parcel": "P7"}


async def test_empty_and_shared_ids_are_repaired_in_order(exchange):
    ids = ["same", "same", "", None, "c00003003"]
    calls = [tool_call("look_up", {"parcel": str(n)}, given) for n, given in enumerate(ids)]
    reply, sent = await exchange({"tool_calls": calls})
    repaired = [call.id for call in reply.calls]
    assert repaired[0] == "same"
    assert len(set(repaired) - {""}) == len(ids)
    assert [json.loads(call.arguments)["parcel"] for call in reply.calls] == list("01234")
    assert [message["tool_call_id"] for message in sent[1:]] == repaired


@pytest.mark.parametrize("finish", ["stop", "length"])
async def test_a_reply_of_only_reasoning_is_empty(finish, exchange):
    reply, _ = await exchange({"reasoning_content": "Hm.", "finish_reason": finish})
    assert (reply.text, reply.calls, reply.truncated) == ("", (), finish == "length")
    assert reply.usage.requests == 1


@pytest.mark.parametrize(
    "reasoning",
    [
        {"reasoning_content": "Hm."},
        {"reasoning_content": ""},
        {"reasoning": "Hm.", "reasoning_details": [{"type": "reasoning.encrypted", "data": "x"}]},
        {"thinking_blocks": [{"type": "thinking", "thinking": "Hm.", "signature": "s"}]},
    ],
)
async def test_reasoning_fields_return_under_their_own_names(reasoning, exchange):
    message = {"content": "One moment.", "tool_calls": [tool_call("look_up")], **reasoning}
    reply, sent = await exchange(message)
    assert reply.text == "One moment."
    assert sent[0] == {"role": "assistant", **message}


async def test_a_thought_signature_stays_on_its_own_call(exchange):
    signature = {"extra_content": {"google": {"thought_signature": "c2ln"}}}
    calls = [tool_call("look_up", id="a") | signature, tool_call("look_up", id="b")]
    _, sent = await exchange({"tool_calls": calls})
    assert sent[0]["tool_calls"] == calls


@pytest.mark.parametrize(
    ("content", "visible"),
    [
        ("<think>not ###STOP### yet</think>It is P7.", "It is P7."),
        ("not ###STOP### yet\n</think>\n\nIt is P7.", "It is P7."),
        ("<think>never closed ###STOP###", ""),
        ("It is<think>a</think> P7.<thinking>b", "It is P7."),
        ([{"type": "thinking", "thinking": []}, {"type": "text", "text": "P7."}], "P7."),
    ],
)
async def test_inline_thinking_is_hidden_and_returns_unchanged(content, visible, exchange):
    reply, sent = await exchange({"content": content})
    assert reply.text == visible
    assert sent[0]["content"] == content


async def test_text_that_was_withheld_is_not_replayed_with_the_thinking(exchange):
    message = {"content": "<think>Hm.</think>Never delivered.", "tool_calls": [tool_call("a")]}
    _, sent = await exchange(message, edit=lambda reply: replace(reply, text=""))
    assert sent[0]["content"] == "<think>Hm.</think>"


async def test_lone_surrogates_are_replaced_everywhere(exchange):
    call = tool_call("look_up", '{"parcel": "\\ud83d", "fine": "\\ud83d\\ude00"}')
    reply, _ = await exchange({"content": "a\ud83d", "reasoning": "\udc00", "tool_calls": [call]})
    assert reply.text == "a\ufffd"
    assert json.loads(reply.calls[0].arguments) == {"parcel": "\ufffd", "fine": "😀"}


async def test_a_surrogate_in_the_history_does_not_stop_a_request(serve, open_model):
    server = serve(OK)
    await open_model(url=server.url).complete(Request([ChatMessage("user", "a\ud83d")]))
    assert server.requests[0].body["messages"][0]["content"] == "a\ufffd"


@pytest.mark.parametrize(
    "markup",
    [
        '<tool_call>{"name":"look_up","arguments":{}}</tool_call>',
        '[TOOL_CALLS]look_up{"parcel": "P7"}',
        '{"name": "look_up", "parameters": {"parcel": "P7"}}',
    ],
)
async def test_tool_markup_in_text_warns_once(markup, serve, open_model, warnings):
    model = open_model(url=serve({"content": markup}).url, args=FREE)
    replies = [await model.complete(ASK) for _ in range(2)]
    assert [(reply.text, reply.calls) for reply in replies] == [(markup, ())] * 2
    assert len(warnings) == 1
    assert "tool parser" in warnings[0]


async def test_a_template_that_wants_a_user_first_gets_one(serve, open_model, warnings):
    def strict(body):
        roles = [message["role"] for message in body["messages"]]
        return OK if roles[1:2] == ["user"] else error(500, "Conversation roles must alternate")

    server = serve(strict)
    model = open_model(url=server.url, args=FREE)
    await model.complete(ASK)
    await model.complete(Request([SYSTEM]))
    assert len(server.requests) == 3
    assert len(warnings) == 1


def with_usage(usage, model="small"):
    return Raw(200, completion(OK, model) | {"usage": usage})


async def test_an_unpriced_model_keeps_tokens_and_warns_once(serve, open_model, warnings):
    model = open_model(url=serve(OK).url)
    await model.complete(ASK)
    await model.complete(ASK)
    assert not model.priced
    assert (model.spent.input_tokens, model.spent.output_tokens) == (200, 40)
    assert model.spent.cost is None
    assert len(warnings) == 1
    assert "prices" in warnings[0]


@pytest.mark.parametrize("usage", [None, {}, {"prompt_tokens": 0, "completion_tokens": 0}])
async def test_a_reply_without_usage_is_not_free(usage, serve, open_model, warnings):
    model = open_model(url=serve(with_usage(usage)).url, args=FREE)
    assert (await model.complete(ASK)).usage.cost is None
    assert "token counts" in warnings[0]


async def test_given_prices_count_cached_tokens_and_hidden_reasoning(serve, open_model):
    usage = {"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 120, "cost": 9}
    server = serve(with_usage(usage | {"prompt_tokens_details": {"cached_tokens": 60}}))
    model = open_model(url=server.url, args={"prices": {"input": 2, "output": 8, "cached": 0.5}})
    assert model.priced
    assert (await model.complete(ASK)).usage.cost == pytest.approx((80 + 30 + 160) / 1e6)


async def test_a_cost_that_the_server_reports_is_used(serve, open_model):
    server = serve(with_usage({"prompt_tokens": 100, "completion_tokens": 20, "cost": 0.25}))
    assert (await open_model(url=server.url).complete(ASK)).usage.cost == 0.25


async def test_a_deployment_is_priced_by_the_model_behind_it(serve, open_model):
    server = serve(with_usage({"prompt_tokens": 100, "completion_tokens": 20}, "gpt-4.1"))
    model = open_model("azure/ours", env={"AZURE_API_KEY": "k", "AZURE_API_BASE": server.origin})
    assert not model.priced
    assert (await model.complete(ASK)).usage.cost == pytest.approx((100 * 2 + 20 * 8) / 1e6)
