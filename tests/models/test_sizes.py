"""Replies that are too long, and replies with very many parts."""

import cProfile
import gzip
import json
import pstats

import pytest

from duetbench._players.models import ChatCall, Outage, reply_size
from duetbench._players.models.chat_stream import assemble
from duetbench._players.models.repair import with_distinct_ids
from duetbench._players.models.service import Service
from tests.models.hosts import HOSTS, each_format, says
from tests.models.talk import ASK
from tests.support.chat_server import Raw, completion, tool_call
from tests.support.streams import as_stream

GZIP = {"Content-Encoding": "gzip"}


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(reply_size, "WHOLE_BYTES", 1_000_000)
    monkeypatch.setattr(reply_size, "STREAMED_BYTES", 2_000_000)


@pytest.mark.slow
@each_format
@pytest.mark.parametrize("streamed", [False, True])
async def test_a_reply_over_the_limit_is_an_outage_at_once(name, streamed, at, small_limits):
    limit = 2 if streamed else 1
    within, over = (says(name, "x" * size) for size in (limit * 300_000, limit * 1_000_000))
    model, server = at(name, within, over)
    model._sender._streams = streamed
    assert len((await model.complete(ASK)).text) == limit * 300_000
    with pytest.raises(Outage, match=f"limit of {limit} MB") as raised:
        await model.complete(ASK)
    assert (len(server.requests), raised.value.usage.unpriced) == (2, 1)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["openai", "responses", "anthropic", "gemini"])
@pytest.mark.parametrize("status", [200, 500])
async def test_a_packed_reply_counts_as_what_it_unpacks_to(name, status, at, small_limits):
    reply = json.dumps(HOSTS[name].format.reply("x" * 3_000_000)).encode()
    model, server = at(name, Raw(status, gzip.compress(reply), GZIP))
    model._sender._streams = False
    with pytest.raises(Outage, match="limit of 1 MB"):
        await model.complete(ASK)
    assert len(server.requests) == 1


async def test_embeddings_and_speech_have_the_same_limit(serve):
    server = serve(Raw(200, gzip.compress(bytes(32_000_001), 1), GZIP))
    service = Service("m", role="embedder", url=server.url, args={}, env={}, request_timeout=60)
    with pytest.raises(Outage, match="limit of 32 MB"):
        await service.post("/embeddings", dict, len)
    await service.close()
    assert len(server.requests) == 1


def steps(work, *arguments):
    with cProfile.Profile() as profile:
        work(*arguments)
    return pstats.Stats(profile).total_calls


def test_many_streamed_calls_take_linear_work():
    def stream(count):
        calls = [tool_call("look_up", {"parcel": n}, f"id{n}") for n in range(count)]
        return calls, as_stream("/chat/completions", completion({"tool_calls": calls}))[1]

    calls, events = stream(1000)
    assembled = assemble(events)["choices"][0]["message"]["tool_calls"]
    assert assembled == [call | {"index": n} for n, call in enumerate(calls)]
    assert steps(assemble, events) < 11 * steps(assemble, stream(100)[1])


def test_replacing_many_ids_takes_linear_work():
    def calls(count):
        taken = [ChatCall(f"c00001{n:03}", "f", "") for n in range(count, 2 * count)]
        return taken + [ChatCall("", "f", "")] * count

    assert len({call.id for call in with_distinct_ids(calls(1000), 1)}) == 2000
    assert steps(with_distinct_ids, calls(1000), 1) < 11 * steps(with_distinct_ids, calls(100), 1)
