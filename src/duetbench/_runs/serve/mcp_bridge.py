"""The official MCP server (streamable HTTP), answering for whichever episode a request names."""

import asyncio
from collections.abc import MutableMapping, Sequence
from importlib.metadata import version
from typing import Any, Protocol, Self

from aiohttp import web
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from duetbench._core.world.tools import Call, ToolSpec
from duetbench._runs.serve.relay import TurnedDown

_Asgi = MutableMapping[str, Any]


class Toolbox(Protocol):
    @property
    def tools(self) -> Sequence[ToolSpec]: ...

    async def call(self, call: Call) -> tuple[str, bool]:
        """The result's text, and whether it is an error."""


class McpBridge:
    """It keeps no session: the address says which episode a request is for."""

    def __init__(self) -> None:
        server = Server(
            "duetbench", version=version("duetbench"), on_list_tools=_list, on_call_tool=_call
        )
        self._manager = StreamableHTTPSessionManager(server, stateless=True, json_response=True)

    async def __aenter__(self) -> Self:
        # In a task of its own, or its task group would wrap the caller's exceptions in groups.
        running = asyncio.Event()

        async def run() -> None:
            async with self._manager.run():
                running.set()
                await asyncio.Future()

        self._task = asyncio.create_task(run())
        await running.wait()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    async def answer(self, request: web.Request, body: bytes, toolbox: Toolbox) -> web.Response:
        """Passes one request through the SDK, which speaks ASGI, without its secrets."""
        headers = [(name.lower(), value) for name, value in request.raw_headers]
        scope = {
            "type": "http",
            "method": request.method,
            "path": "/mcp",
            "query_string": b"",
            "headers": [header for header in headers if header[0] != b"authorization"],
            "toolbox": toolbox,
        }
        incoming: asyncio.Queue[_Asgi] = asyncio.Queue()
        incoming.put_nowait({"type": "http.request", "body": body})
        sent: list[_Asgi] = []

        async def send(message: _Asgi) -> None:
            sent.append(message)

        await self._manager.handle_request(scope, incoming.get, send)
        start, *parts = sent
        return web.Response(
            status=start["status"],
            headers=[(name.decode(), value.decode()) for name, value in start["headers"]],
            body=b"".join(part.get("body", b"") for part in parts),
        )


def _toolbox(context: ServerRequestContext[Any]) -> Toolbox:
    assert context.request is not None
    toolbox: Toolbox = context.request.scope["toolbox"]
    return toolbox


async def _list(context: ServerRequestContext[Any], _: object) -> types.ListToolsResult:
    tools = [
        types.Tool(name=tool.name, description=tool.description, input_schema=dict(tool.parameters))
        for tool in _toolbox(context).tools
    ]
    return types.ListToolsResult(tools=tools)


async def _call(
    context: ServerRequestContext[Any], params: types.CallToolRequestParams
) -> types.CallToolResult:
    try:
        text, error = await _toolbox(context).call(Call(params.name, params.arguments or {}))
    except TurnedDown as refusal:
        text, error = f"Refused: {refusal}", True
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=error)
