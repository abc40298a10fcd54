import asyncio
import gzip
from io import BytesIO
from pathlib import Path

import aiohttp
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from yarl import URL

from duetbench import InputError
from duetbench._runs.serve import routes, site
from duetbench._runs.serve.protocol import MAX_BYTES, MAX_CALLS
from duetbench._system.listening import Listening
from tests.serve import parts
from tests.serve.parts import FREEZE, TOKEN, post, send, serving, start

BEARER = {"Authorization": f"Bearer {TOKEN}"}


def addresses(server, episode):
    return f"{server.url}/episodes", episode["url"], episode["mcp_url"], episode["mcp_chat_url"]


@pytest.mark.slow
@pytest.mark.parametrize("command", [["serve"], ["run", "--agent", "http://127.0.0.1:1"]])
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--host", "0.0.0.0"], "needs a token"),
        (["--host", "::"], "needs a token"),
        (["--host", ""], "needs a token"),
        (["--host", "192.0.2.1"], "needs a token"),
        (["--host", "localhost.example"], "needs a token"),
        (["--public-url", "https://tools.example", "--port", "1"], "needs a token"),
        (["--token", "short"], "16 or more"),
        (["--host", "0.0.0.0", "--token", TOKEN], "--public-url"),
        (["--public-url", "tools.example"], "must look like"),
        (["--public-url", "http://localhost:1", "--port", "0"], "fixed --port"),
        (["--port", "70000"], "0 to 65535"),
    ],
)
def test_unsafe_settings_are_refused_before_binding(command, flags, message, duet, monkeypatch):
    monkeypatch.setattr(site.Site, "open", lambda *_: pytest.fail("It was about to listen."))
    ran = duet(*command, *flags, "--num-tasks", 1)
    assert ran.status == 2
    assert message in ran.words
    assert not Path("runs").exists()


def test_a_token_and_a_public_address_allow_any_host():
    listening = Listening("0.0.0.0", 8000, "https://Tools.example/duet/", TOKEN)
    assert listening.url(8000) == "https://Tools.example/duet"
    assert listening.knows_host("tools.example")
    assert not listening.knows_host("other.example")
    assert TOKEN not in repr(listening)


async def test_it_listens_on_loopback_and_says_when_its_port_is_taken():
    async with serving() as server:
        assert URL(server.url).host == "127.0.0.1"
        with pytest.raises(InputError, match="Choose another --host or --port"):
            await serving(port=URL(server.url).port, out="other").__aenter__()


async def test_every_address_needs_the_token(monkeypatch):
    monkeypatch.setenv("DUETBENCH_TOKEN", TOKEN)
    async with serving() as server:
        episode = await post(f"{server.url}/episodes", headers=BEARER)
        for url in addresses(server, episode):
            for given in ("", TOKEN, f"Basic {TOKEN}", f"Bearer {TOKEN[:-1]}", "Bearer é"):
                assert (await send("POST", url, {}, headers={"Authorization": given}))[0] == 401
        async with (
            httpx2.AsyncClient(headers=BEARER) as http,
            Client(streamable_http_client(episode["mcp_url"], http_client=http)) as tools,
        ):
            assert not (await tools.call_tool(**FREEZE)).is_error
        await post(episode["url"], {"text": f"{TOKEN} {episode['url']}"}, headers=BEARER)
    (record,) = parts.records("run")
    assert record.events[-3].text == f"<removed> {server.url}/episodes/<removed>"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example"}, 421),
        ({"Host": "127.0.0.1.rebound.example:80"}, 421),
        ({"Host": "rebound.example@localhost"}, 421),
        ({"Origin": "https://page.example"}, 403),
        ({"Origin": "http://localhost:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
async def test_a_web_page_cannot_get_in(headers, status):
    async with serving() as server:
        episode = await start(server)
        for url in addresses(server, episode):
            refused, _ = await send("POST", url, {"text": "Hi"}, headers=headers)
            assert refused in (status, 400)  # aiohttp itself refuses a Host that is malformed.
        for allowed in ({"Host": "localhost:80"}, {"Host": "[::1]"}, {"Origin": server.url}):
            assert (await send("GET", episode["url"], headers=allowed))[1]["your_turn"]


async def test_only_the_secret_address_leads_to_an_episode():
    async with serving(trials=2) as server:
        first, second = await start(server), await start(server)
        assert len(first["url"].rpartition("/")[2]) >= 43
        assert first["url"] != second["url"]
        for name in (first["episode"], parts.SECRET_ID, first["url"][-42:], "%ff"):
            for path in ("", "/mcp", "/chat/mcp"):
                assert (await send("POST", f"{server.url}/episodes/{name}{path}", {}))[0] == 404
        assert (await send("GET", f"{server.url}/episodes"))[0] == 405
        status, body = await send("POST", f"{server.url}/episodes", {"task_id": "the-answer-is"})
        assert status == 404
        assert parts.SECRET_ID not in body["error"]


async def test_a_bad_request_costs_no_step_and_no_trial():
    async with serving() as server:
        for fields in ({"task": "a"}, {"task_id": 1}, []):
            assert (await send("POST", f"{server.url}/episodes", fields))[0] == 400
        url = (await start(server))["url"]
        many = {"calls": [FREEZE] * (MAX_CALLS + 1)}
        for fields in ({}, {"text": 1}, {"calls": [{"name": "freeze", "args": {}}]}, many):
            assert (await send("POST", url, fields))[0] == 400
        for data in (b"\xff\x00\xfe", b"[" * 100_000):
            assert (await send("POST", url, data=data))[0] == 400
        packed = {"data": gzip.compress(b'{"text": "Hi"}'), "headers": {"Content-Encoding": "gzip"}}
        assert (await send("POST", url, **packed))[0] == 400
        assert len((await send("GET", url))[1]["events"]) == 2


async def test_bodies_are_bounded_in_size():
    async def chunks():
        for _ in range(17):
            yield b" " * (MAX_BYTES // 16)

    async with serving() as server:
        for url in addresses(server, await start(server)):
            for data in (BytesIO(b" " * (MAX_BYTES + 1)), chunks()):
                assert (await send("POST", url, data=data))[0] == 413


@pytest.mark.slow
async def test_bodies_are_bounded_in_time(monkeypatch):
    monkeypatch.setattr(site, "BODY_SECONDS", 0.05)
    async with serving() as server:
        reader, writer = await asyncio.open_connection("127.0.0.1", URL(server.url).port)
        writer.write(b"POST /episodes HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
        assert b" 408 " in await reader.readline()
        writer.close()


async def test_open_and_ended_episodes_are_bounded(monkeypatch):
    monkeypatch.setattr(site, "ENDED_KEPT", 1)
    async with serving(trials=3, concurrency=2) as server:
        first, second = await start(server), await start(server)
        assert (await send("POST", f"{server.url}/episodes"))[0] == 429
        for episode in (first, second):
            await send("DELETE", episode["url"])
        await start(server)
        assert [(await send("GET", e["url"]))[0] for e in (first, second)] == [404, 200]


async def test_nothing_starts_once_the_budget_is_spent():
    async with serving(budget=0) as server:
        assert (await send("POST", f"{server.url}/episodes"))[0] == 402


async def test_a_client_never_gets_a_traceback(monkeypatch, caplog):
    async with serving() as server:
        episode = await start(server)
        monkeypatch.setattr(routes, "history", lambda events: {}[parts.SECRET_WISH])
        assert await send("GET", episode["url"]) == (500, {"error": "The server failed."})
        headers = {"Content-Type": "application/json", "Accept": "application/json"}
        for data in (b"{", b"[" * 100_000, b'{"jsonrpc": "2.0", "id": 1, "method": "tools/call"}'):
            async with aiohttp.request("POST", episode["mcp_url"], data=data, headers=headers) as r:
                text = await r.text()
            assert "error" in text
            assert "Traceback" not in text
    assert episode["url"].rpartition("/")[2] not in caplog.text
