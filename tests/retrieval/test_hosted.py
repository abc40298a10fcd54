"""Embeddings and reranking against a stand-in server on loopback."""

import asyncio
import json
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import pytest

import duetbench
from duetbench import Episode, InputError, Turns
from duetbench._core.episode.documents import Document
from duetbench._players.loop import turns
from duetbench._players.models import KeyRefused, Misconfigured
from duetbench._retrieval.suites import with_retrieval
from tests.retrieval.shop import (
    DOCUMENTS,
    FREEZE,
    SHOP,
    TASK,
    agent,
    ask,
    embeddings,
    ids,
    search,
    served,
    shop,
)
from tests.support.chat_server import HANG, ChatServer, Raw
from tests.support.outside import PROJECT
from tests.support.running import records

DOWN = Raw(503, {"error": {"message": "overloaded"}}, {"retry-after": "0"})


@pytest.fixture
async def hosted():
    """Makes suites, and closes them."""
    made = []

    def make(name="openai_embeddings", **args):
        made.append(shop(name, **args))
        return made[-1]

    yield make
    for suite in made:
        await suite._searcher.close()


def texts(server):
    return [text for request in server.requests for text in request.body["input"]]


def run(server, *calls, **args):
    return duetbench.run(
        SHOP,
        agent=agent(*calls),
        mode="no-user",
        trials=1,
        out="run",
        retrieval="openai_embeddings",
        retrieval_args=served(server, **args),
    )


async def finished(suite, *calls):
    start = Episode.start(suite, TASK, Turns("no-user"))
    return [episode async for episode in turns(start, {"agent": agent(*calls)})][-1]


async def test_dense_search_ranks_by_cosine_and_sends_the_key_and_parameters(hosted):
    with ChatServer(embeddings) as server:
        suite = hosted(**served(server, api_key="sk-secret", dimensions=6), query_prefix="q: ")
        assert server.requests == []
        assert ids(ask(suite, "KB_search", query="swim, swim or refund")) == ["pool", "refunds"]
        assert ids(ask(suite, "KB_search", query="zebra")) == []
    request = server.requests[-1]
    assert (request.path, request.headers["authorization"]) == (
        "/v1/embeddings",
        "Bearer sk-secret",
    )
    assert request.body == {"model": "test", "input": ["q: zebra"], "dimensions": 6}
    assert suite._searcher.spent.input_tokens == 10 * len(texts(server))
    assert "sk-secret" not in json.dumps(suite.retrieval)


async def test_embeddings_are_cached_by_model_and_content(hosted):
    with ChatServer(embeddings) as server:
        first = ask(hosted(**served(server)), "KB_search", query="swim")
        assert ask(hosted(**served(server)), "KB_search", query="swim").text == first.text
        assert len(texts(server)) == len(DOCUMENTS) + 1
        ask(hosted(**served(server) | {"embedder": "other"}), "KB_search", query="swim")
        assert len(texts(server)) == 2 * (len(DOCUMENTS) + 1)


def test_a_damaged_cache_only_warns(hosted, caplog):
    with ChatServer(embeddings) as server:
        ask(hosted(**served(server)), "KB_search", query="swim")
        for file in Path("cache").rglob("*.sqlite"):
            file.write_bytes(b"not a database" * 99)
        assert ids(ask(hosted(**served(server)), "KB_search", query="swim")) == ["pool"]
    assert "without the cache" in caplog.text


@pytest.mark.slow
def test_processes_that_start_together_embed_each_document_once():
    async def slowly(body):
        await asyncio.sleep(0.5 if len(body["input"]) > 1 else 0)
        return embeddings(body)

    with ChatServer(slowly) as server:
        code = (
            f"import sys; sys.path.insert(0, {str(PROJECT)!r}); from tests.retrieval.shop import *;"
            f"suite = shop('openai_embeddings', **{served(server)});"
            "print(ids(ask(suite, 'KB_search', query='swim')));"
            "import asyncio; asyncio.run(suite._searcher.close())"
        )
        command = [sys.executable, "-c", code]
        started = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
        assert [process.communicate()[0] for process in started] == ["['pool']\n"] * 2
    assert texts(server).count(DOCUMENTS[0].content) == 1


async def test_a_search_that_waits_holds_up_no_other_conversation(hosted):
    waiting = threading.Event()

    def respond(body):
        if body["input"] == ["slow"]:
            waiting.set()
            return HANG
        return embeddings(body)

    with ChatServer(respond) as server:
        suite = hosted(**served(server, timeout=20))
        slow = asyncio.create_task(finished(suite, search("slow")))
        await asyncio.to_thread(waiting.wait)
        quick = await finished(suite, search("swim"), FREEZE)
        assert (quick.end.reason, slow.done()) == ("done", False)
        await suite._searcher.close()
        assert (await slow).end.reason == "outage"


async def test_conversations_side_by_side_each_get_their_own_answer_once(hosted):
    with ChatServer(embeddings) as server:
        suite = hosted(**served(server))
        wanted = {f"{word} {n}": name for n in range(8) for word, name in _ANSWERS.items()}
        episodes = await asyncio.gather(*(finished(suite, search(query)) for query in wanted))
    assert [ids(episode.events[1]) for episode in episodes] == [[n] for n in wanted.values()]
    assert len(texts(server)) == len(DOCUMENTS) + len(wanted)


_ANSWERS = {"swim": "pool", "refund": "refunds", "car": "parking"}


def test_an_outage_is_ungraded_and_the_same_command_resumes():
    down = {"swim"}
    with ChatServer(lambda b: DOWN if down & {*b["input"]} else embeddings(b)) as server:
        assert run(server, search("swim"), FREEZE, retries=1).graded == 0
        (record,) = records("run")
        assert (record.end.reason, record.end.fault) == ("outage", "infrastructure")
        assert texts(server).count("swim") == 2
        down.clear()
        assert run(server, search("swim"), FREEZE).graded == 1
    assert records("run")[-1].grade.strict == 1


def test_a_query_that_the_server_refuses_is_the_agents_tool_error():
    refusal = Raw(400, {"error": {"message": "maximum context length is 8192 tokens"}})
    with ChatServer(lambda b: refusal if b["input"] == ["long"] else embeddings(b)) as server:
        assert run(server, search("long"), FREEZE).graded == 1
    assert records("run")[0].events[1].error


def test_a_refused_key_stops_the_run_and_is_not_repeated():
    with (
        ChatServer(lambda body: Raw(401, {"error": {"message": "bad key sk-secret"}})) as server,
        pytest.raises(InputError, match="refused the credentials") as refused,
    ):
        run(server, search("swim"), api_key="sk-secret")
    assert "sk-secret" not in str(refused.value)


def test_a_missing_key_stops_the_run_before_the_first_move():
    with pytest.raises(InputError, match="OPENAI_API_KEY"):
        duetbench.run(SHOP, agent=agent(), mode="no-user", retrieval="alltools", out="run")
    assert not Path("run").exists()


async def test_opening_notices_a_refused_key_even_with_a_full_cache(hosted):
    with ChatServer(embeddings) as server:
        await hosted(**served(server))._searcher.open()
        server.respond = lambda body: Raw(401, {})
        with pytest.raises(KeyRefused):
            await hosted(**served(server))._searcher.open()


@pytest.mark.parametrize("data", [[], [{"embedding": "AAAA"}], [{"embedding": [0, 0]}], "text"])
async def test_an_answer_without_usable_vectors_is_an_outage(hosted, data):
    with ChatServer(embeddings) as server:
        await (suite := hosted(**served(server)))._searcher.open()
        server.respond = lambda body: Raw(200, {"data": data})
        assert (await finished(suite, search("swim"))).end.reason == "outage"


async def test_the_hybrid_finds_a_passage_deep_in_a_long_document():
    long = Document("manual", "Manual", "A locker is here. " * 90 + "\n\n" + "Swimming. " * 80)
    with ChatServer(embeddings) as server:
        args = served(server)
        suite = with_retrieval(replace(SHOP, documents=[long]), "hybrid", args)
        assert ids(ask(suite, "KB_search", query="swimwear")) == ["manual"]
        await suite._searcher.close()
    assert max(map(len, texts(server))) < 1000


async def test_the_reranker_reorders_drops_low_ratings_and_is_cached(hosted):
    def rate(body):
        text = body["messages"][0]["content"]
        return {"content": "Rating: 10/10" if "card" in text else "5" if "twice" in text else "4"}

    with ChatServer(rate) as server:
        for _ in range(2):
            suite = hosted("bm25_reranker", **served(server, "reranker"))
            found = ask(suite, "KB_search", query="front desk.")
            assert ids(found) == ["refunds", "freezing"]
    assert "Score: 10.0000" in found.text
    assert len(server.requests) == 3


async def test_a_reranker_that_is_down_or_gives_no_ratings_is_not_an_empty_result(hosted):
    with ChatServer(lambda body: DOWN) as server:
        suite = hosted("bm25_reranker", **served(server, "reranker"))
        assert (await finished(suite, search("swimmers"))).end.fault == "infrastructure"
        server.respond = lambda body: {"content": "Quite relevant."}
        with pytest.raises(Misconfigured, match="rating"):
            await suite._searcher.open()


def test_what_searches_cost_is_kept_in_the_run():
    with ChatServer(embeddings) as server:
        run(server, search("swim"), FREEZE)
    used = duetbench.report("run").usage["retrieval"]
    assert (used.requests, used.input_tokens) == (len(server.requests), 10 * len(texts(server)))
