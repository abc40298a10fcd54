"""A Chat Completions server on loopback whose answers the test chooses."""

import asyncio
import inspect
import json
import threading
from dataclasses import dataclass
from typing import Any

from aiohttp import web

from tests.support.streams import as_stream

HANG = object()
"""Accept the request and never answer."""
RESET = object()
"""Drop the connection without answering."""


@dataclass
class Raw:
    """An exact HTTP answer. A body of bytes is sent as it is, anything else as JSON."""

    status: int
    json_body: Any
    headers: dict | None = None
    seconds: float = 0
    """Over how long a streamed answer is spread."""


@dataclass
class Received:
    body: Any
    headers: Any
    """Names are case-insensitive."""
    path: str
    """With the query, if there is one."""


def completion(message, model="test"):
    """Wrap an assistant message, lifting its `finish_reason` key out."""
    message = {"role": "assistant", "content": None, **message}
    finish = message.pop("finish_reason", "tool_calls" if message.get("tool_calls") else "stop")
    return {
        "id": "chatcmpl-test",
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120},
    }


def tool_call(name, arguments=None, id="call_1"):
    """One entry of a message's `tool_calls`. Arguments given as text are sent unchanged."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
    return {"id": id, "type": "function", "function": {"name": name, "arguments": text}}


async def _stream(request, content_type, body, seconds):
    response = web.StreamResponse(headers={"Content-Type": content_type})
    await response.prepare(request)
    size = len(body) // 20 + 1
    for start in range(0, len(body), size):
        await response.write(body[start : start + size])
        await asyncio.sleep(seconds / 20)
    return response


class ChatServer:
    """Answers a POST to any path with `respond(body)`, from a thread of its own.

    `respond` may be async. It returns an assistant message, `Raw`, `HANG` or `RESET`. If it
    raises, the client gets a 400 and leaving the `with` block raises the same exception.
    """

    def __init__(self, respond):
        self.respond = respond
        self.requests = []
        self._failures = []

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        if self._failures:
            raise self._failures[0]

    async def _start(self):
        self._closing = asyncio.Event()
        app = web.Application(client_max_size=2**28)
        app.router.add_post("/{path:.*}", self._handle)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=4096).start()
        self.origin = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.url = f"{self.origin}/v1"

    async def _stop(self):
        self._closing.set()
        await self._runner.cleanup()

    async def _handle(self, request):
        is_json = request.content_type == "application/json"
        body = await (request.json() if is_json else request.text())
        self.requests.append(Received(body, request.headers, request.path_qs))
        try:
            answer = self.respond(body)
            if inspect.isawaitable(answer):
                answer = await answer
        except Exception as failure:
            self._failures.append(failure)
            answer = Raw(400, {"error": {"message": f"The test's server raised {failure!r}"}})
        if answer is HANG:
            await self._closing.wait()
        if answer is HANG or answer is RESET:
            if request.transport:
                request.transport.abort()
            return web.Response()
        if not isinstance(answer, Raw):
            answer = Raw(200, completion(answer, body.get("model", "test")))
        payload = answer.json_body
        asked = "stream" in request.path.rpartition("/")[2] or (is_json and body.get("stream"))
        if asked and answer.status == 200 and isinstance(payload, dict) and "error" not in payload:
            return await _stream(request, *as_stream(request.path, payload), answer.seconds)
        return web.Response(
            status=answer.status,
            body=payload if isinstance(payload, bytes) else json.dumps(payload).encode(),
            headers={"Content-Type": "application/json", **(answer.headers or {})},
        )
