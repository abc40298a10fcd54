import asyncio
import json
import socket
import sys
from contextlib import asynccontextmanager

import pytest
import uvicorn
from a2a.helpers import (
    new_data_message,
    new_data_part,
    new_task_from_user_message,
    new_text_message,
    new_text_part,
)
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentInterface
from mcp import Client
from starlette.applications import Starlette

from duetbench import InputError, Message, Usage
from duetbench._core.episode.events import results, spoken
from duetbench._runs.serve.a2a_text import Dialogue
from duetbench._runs.serve.endpoint import AgentUrl
from tests.serve import parts
from tests.serve.parts import FREEZE, outcome, run
from tests.support.manual import free_port


@asynccontextmanager
async def a2a_server(execute, binding="JSONRPC", card_port=None, at_once=False):
    """An agent on the official SDK, whose executor is `execute(context, queue)`."""

    class Executor(AgentExecutor):
        async def execute(self, context, event_queue):
            await execute(context, event_queue)

        async def cancel(self, context, event_queue):
            raise NotImplementedError

    class Handler(DefaultRequestHandler):
        async def on_message_send(self, params, context):
            params.configuration.return_immediately = at_once
            return await super().on_message_send(params, context)

    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    url = f"http://127.0.0.1:{card_port or port}/rpc"
    card = AgentCard(
        name="Desk",
        description="The gym's desk",
        version="1",
        capabilities=AgentCapabilities(),
        supported_interfaces=[
            AgentInterface(url=url, protocol_binding=binding, protocol_version="1.0")
        ],
    )
    handler = Handler(Executor(), InMemoryTaskStore(), card)
    if binding == "JSONRPC":
        routes = create_jsonrpc_routes(handler, "/rpc")
    else:
        routes = create_rest_routes(handler, path_prefix="/rpc")
    app = Starlette(routes=[*create_agent_card_routes(card), *routes])
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
    serving = asyncio.create_task(server.serve([listener]))
    try:
        yield f"a2a+http://127.0.0.1:{port}"
    finally:
        server.should_exit = True
        await serving


def turn_of(context):
    return json.loads(context.message.metadata["duetbench"])


@pytest.mark.slow
@pytest.mark.parametrize("binding", ["JSONRPC", "HTTP+JSON"])
async def test_an_agent_runs_its_own_loop_over_mcp(binding):
    seen = {}

    async def execute(context, queue):
        seen[context.context_id] = context.call_context.state["headers"]["authorization"]
        async with Client(turn_of(context)["mcp_url"]) as tools:
            await tools.call_tool(**FREEZE)
        await queue.enqueue_event(new_text_message("It is frozen."))

    # The card names another port, as one written inside a container does.
    async with a2a_server(execute, binding, card_port=free_port()) as url:
        stored = await run(url, trials=3, agent_args={"token": "vendor-secret"})
    assert [outcome(record) for record in stored] == [(1, "stop", None)] * 3
    assert list(seen.values()) == ["Bearer vendor-secret"] * 3


@pytest.mark.slow
@pytest.mark.parametrize(
    "form",
    [
        lambda move: new_text_message(json.dumps(move)),
        lambda move: new_text_message(f"```json\n{json.dumps(move)}\n```"),
        new_data_message,
    ],
)
async def test_an_agent_that_reads_only_text_can_ask_for_calls(form):
    heard, contexts = [], set()

    async def execute(context, queue):
        heard.append(context.get_user_input())
        contexts.add(context.context_id)
        calls = [FREEZE, {"name": "share_cost", "arguments": {"people": 2}}]
        first = len(heard) == 1
        reply = form({"calls": calls}) if first else new_text_message("Frozen.")
        reply.context_id = context.context_id
        await queue.enqueue_event(reply)

    async with a2a_server(execute) as url:
        (record,) = await run(url)
    assert record.grade.strict == 1
    assert [str(result.call) for _, result in results(record.events)][1].endswith(": 2})")
    assert all(text in heard[0] for text in ("Freeze on request.", "get_member", parts.ASK))
    assert [result["name"] for result in json.loads(heard[1])["results"]] == [
        "freeze",
        "share_cost",
    ]
    assert len(contexts) == 1


async def test_a_task_that_needs_input_is_continued_and_nothing_is_said_twice():
    tasks = []

    async def execute(context, queue):
        tasks.append(context.task_id)
        updater = TaskUpdater(queue, context.task_id, context.context_id)
        if context.current_task is None:
            await queue.enqueue_event(new_task_from_user_message(context.message))
            await updater.add_artifact([new_text_part("One moment.")])
            await updater.requires_input(updater.new_agent_message([new_text_part("Sure?")]))
        else:
            await updater.add_artifact([new_text_part(f"You said: {context.get_user_input()}")])
            await updater.complete()

    async def customer(view):
        asked = sum(isinstance(e, Message) and e.side == "customer" for e in view.events)
        return [parts.ASK, "Yes.", "###STOP###"][asked]

    async with a2a_server(execute) as url:
        (record,) = await run(url, customer=customer)
    words = [text for _, text in spoken(record.events, "agent")]
    assert words[1:] == ["One moment.\nSure?", "You said: Yes."]
    assert tasks == [tasks[0]] * 2


def respond(words):
    return {"name": "respond", "arguments": {"content": words}}


@pytest.mark.slow
@pytest.mark.parametrize(
    "form",
    [
        lambda action: new_text_part(json.dumps(action)),
        lambda action: new_text_part(json.dumps([action | {"thought": "Easy."}])),
        lambda action: new_text_part(f"Next:\n```\n{json.dumps(action)}\n```"),
        lambda action: new_text_part(f"I will act. <json>{json.dumps(action)}</json>"),
        new_data_part,
    ],
)
async def test_an_agentbeats_agent_acts_and_speaks(form):
    heard = []

    async def execute(context, queue):
        heard.append(context.get_user_input())
        await queue.enqueue_event(new_task_from_user_message(context.message))
        updater = TaskUpdater(queue, context.task_id, context.context_id)
        await updater.add_artifact([form(FREEZE if len(heard) == 1 else respond("Frozen."))])
        await updater.complete()

    async with a2a_server(execute) as url:
        (record,) = await run(url)
    assert outcome(record) == (1, "stop", None)
    assert [text for _, text in spoken(record.events, "agent")][1:] == ["Frozen."]
    assert '{"type": "function", "function": {"name": "freeze"' in heard[0]
    assert heard[1:] == [result.text for _, result in results(record.events)]


def dialogue_with(tool):
    dialogue = Dialogue()
    return dialogue, dialogue.write({"mode": "default", "prompt": "", "tools": [{"name": tool}]})


@pytest.mark.parametrize(
    ("reply", "words", "calls"),
    [
        (json.dumps([respond("Wait."), FREEZE]), "Wait.", ["freeze"]),
        (f"```json\n{json.dumps(respond('Type ```1```.'))}\n```", "Type ```1```.", []),
        ('{"name": "respond", "arguments": {"content": "A\nB"}}', "A\nB", []),
        (json.dumps({"name": "respond", "arguments": '{"content": "Hi."}'}), "Hi.", []),
        ('{"name": "respond", "arguments": {}}', "", ["respond"]),
        ('{"name": "freeze"}', "", ["freeze"]),
        ('{"name": "Ann"}', None, []),
        ('Your note: ```{"text": "Hi"}```', None, []),
        ("[]", None, []),
    ],
)
def test_actions_are_told_from_words(reply, words, calls):
    move = dialogue_with("freeze")[0].read([], [reply])
    assert move["text"] == (reply if words is None else words)
    assert [call["name"] for call in move.get("calls", ())] == calls


def test_a_domains_own_respond_is_a_tool():
    dialogue, opening = dialogue_with("respond")
    assert dialogue.read([respond("Hi.")], [])["calls"] == [respond("Hi.")]
    assert "content" not in opening
    assert "content" in dialogue_with("freeze")[1]


async def test_the_agent_names_the_context_or_else_gets_ours_with_the_opening(monkeypatch):
    sent, request = [], AgentUrl.request

    async def noting(self, method, body, *rest):
        if body:
            sent.append(json.loads(body)["params"]["message"])
        return await request(self, method, body, *rest)

    async def execute(context, queue):
        move = json.dumps(await parts.by_calls(turn_of(context)))
        await queue.enqueue_event(new_text_message(move, context_id=named))

    monkeypatch.setattr(AgentUrl, "request", noting)
    async with a2a_server(execute) as url:
        named = "theirs"
        await run(url)
        named = None
        await run(url, out="other")
    ours = json.loads(sent[3]["metadata"]["duetbench"])["episode"]
    assert [message.get("contextId") for message in sent] == [None, "theirs", None, ours]
    assert [parts.ASK in str(message["parts"]) for message in sent] == [True, False, True, True]


@pytest.mark.slow
@pytest.mark.parametrize("binding", ["JSONRPC", "HTTP+JSON"])
@pytest.mark.parametrize("polled", [False, True])
async def test_a_long_history_is_not_sent_back(binding, polled):
    async def execute(context, queue):
        task = new_task_from_user_message(context.message)
        task.history.extend(new_text_message("a" * 2**18) for _ in range(5))
        await queue.enqueue_event(task)
        updater = TaskUpdater(queue, context.task_id, context.context_id)
        await updater.add_artifact([new_data_part(await parts.by_calls(turn_of(context)))])
        await asyncio.sleep(0.05)
        await updater.complete()

    async with a2a_server(execute, binding, at_once=polled) as url:
        (record,) = await run(url)
    assert outcome(record) == (1, "stop", None)


async def test_usage_is_read_from_the_move_or_else_from_metadata():
    async def execute(context, queue):
        first = "prompt" in turn_of(context)
        reply = new_data_message(FREEZE | {"usage": {"cost": 1}} if first else respond("Frozen."))
        reply.metadata["usage"] = {"input_tokens": 70, "cost": 0.25}
        await queue.enqueue_event(reply)

    async with a2a_server(execute) as url:
        (record,) = await run(url)
    assert record.usage["agent"] == Usage(2, 2, input_tokens=70, dollars=1.25)


async def raises(context, queue):
    raise RuntimeError("The model is gone.")


async def fails(context, queue):
    await queue.enqueue_event(new_task_from_user_message(context.message))
    await TaskUpdater(queue, context.task_id, context.context_id).failed()


async def floods(context, queue):
    await queue.enqueue_event(new_text_message("a" * 2**20))


async def keeps_working(context, queue):
    await queue.enqueue_event(new_task_from_user_message(context.message))
    await TaskUpdater(queue, context.task_id, context.context_id).start_work()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("execute", "ending", "detail"),
    [
        (raises, "crash", "A2A error"),
        (fails, "crash", "TASK_STATE_FAILED"),
        (floods, "crash", "bytes long"),
        (keeps_working, "timeout", "did not reply"),
    ],
)
async def test_a_broken_agent_is_a_counted_failure(execute, ending, detail):
    async with a2a_server(execute) as url:
        (record,) = await run(url, request_timeout=1 if ending == "timeout" else 60)
    assert outcome(record) == (0, ending, "agent")
    assert detail in record.end.detail


async def test_a_missing_card_is_warned_of(caplog):
    async with parts.vendor(parts.by_calls) as url:
        (record,) = await run(f"a2a+{url}")
    assert "HTTP 404" in caplog.text
    assert outcome(record) == (0, "crash", "agent")


async def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.delitem(sys.modules, "duetbench._runs.serve.a2a_wire", raising=False)
    monkeypatch.setitem(sys.modules, "a2a.client", None)
    with pytest.raises(InputError, match=r"pip install 'duetbench\[a2a\]'"):
        await run("a2a+http://127.0.0.1:1")
