"""The HTTP server: its guards, and a secret address for each episode."""

import asyncio
import hashlib
import logging
import secrets
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar

from aiohttp import web

from duetbench._core.errors import InputError, warn
from duetbench._runs.serve.protocol import MAX_BYTES, Unreadable
from duetbench._runs.serve.relay import Relay, TurnedDown
from duetbench._system.listening import Listening

if TYPE_CHECKING:
    from duetbench._runs.serve.mcp_bridge import McpBridge, Toolbox

EPISODE = "/episodes/{secret}"
NEEDS_MCP = "Tools over MCP need an extra: pip install 'duetbench[mcp]'."
ENDED_KEPT = 1000
"""How many ended episodes still answer at their address."""
BODY_SECONDS = 30.0
_CLOSING_SECONDS = 2.0

# aiohttp's own reports quote request lines, which hold secret addresses.
_SILENT = logging.Logger("duetbench._runs.serve", logging.CRITICAL + 1)


class HasRelay(Protocol):
    @property
    def relay(self) -> Relay: ...


R = TypeVar("R", bound=HasRelay)
_Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


def new_secret() -> str:
    return secrets.token_urlsafe(32)


class Site(Generic[R]):
    """Every episode's address has an MCP endpoint under it. Other routes are the caller's."""

    def __init__(self, listening: Listening) -> None:
        self.listening = listening
        self.url = ""
        self.has_mcp = find_spec("mcp") is not None
        self._bridge: McpBridge | None = None
        self._episodes: dict[bytes, R] = {}
        self._ended: deque[bytes] = deque()

    @asynccontextmanager
    async def open(self, routes: Iterable[web.RouteDef] = ()) -> AsyncIterator[None]:
        app = web.Application(middlewares=[self._guard], client_max_size=MAX_BYTES)
        app.add_routes([web.post(f"{EPISODE}/mcp", self._domain_tools), *routes])
        runner = web.AppRunner(
            app,
            access_log=None,
            logger=_SILENT,
            auto_decompress=False,
            shutdown_timeout=_CLOSING_SECONDS,
        )
        async with AsyncExitStack() as stack:
            if self.has_mcp:
                from duetbench._runs.serve.mcp_bridge import McpBridge

                self._bridge = await stack.enter_async_context(McpBridge())
            await runner.setup()
            stack.push_async_callback(runner.cleanup)
            host, port = self.listening.host, self.listening.port
            try:
                # localhost can be two addresses, which would each get a free port of their own.
                bound = "127.0.0.1" if host.lower() == "localhost" else host
                await web.TCPSite(runner, bound, port, backlog=2048).start()
            except OSError as error:
                reason = error.strerror or type(error).__name__
                raise InputError(
                    f"Cannot listen on {host}:{port}: {reason}. Choose another --host or --port."
                ) from None
            self.url = self.listening.url(runner.addresses[0][1])
            yield

    def add(self, secret: str, episode: R) -> str:
        """Returns the episode's address."""
        self._episodes[_key(secret)] = episode
        return self.url + EPISODE.format(secret=secret)

    def retire(self, secret: str) -> None:
        self._ended.append(_key(secret))
        if len(self._ended) > ENDED_KEPT:
            del self._episodes[self._ended.popleft()]

    def find(self, request: web.Request) -> R:
        episode = self._episodes.get(_key(request.match_info["secret"]))
        if episode is None:
            raise TurnedDown(404, "There is no episode at this address.")
        return episode

    async def mcp(self, request: web.Request, toolbox: "Toolbox") -> web.Response:
        if self._bridge is None:
            raise TurnedDown(501, NEEDS_MCP)
        return await self._bridge.answer(request, await body_of(request), toolbox)

    async def _domain_tools(self, request: web.Request) -> web.Response:
        return await self.mcp(request, self.find(request).relay)

    @web.middleware
    async def _guard(self, request: web.Request, handler: _Handler) -> web.StreamResponse:
        try:
            self._admit(request)
            return await handler(request)
        except TurnedDown as refusal:
            challenge = {"WWW-Authenticate": "Bearer"} if refusal.status == 401 else {}
            return _error(refusal.status, str(refusal), challenge)
        except Unreadable as problem:
            return _error(400, f"The body cannot be read. {problem}")
        except web.HTTPException as error:
            allowed = {"Allow": error.headers["Allow"]} if error.status == 405 else {}
            return _error(error.status, f"{error.reason}.", allowed)
        except Exception as error:
            warn(f"A request failed: {type(error).__name__}.")
            return _error(500, "The server failed.")

    def _admit(self, request: web.Request) -> None:
        headers, listening = request.headers, self.listening
        host = headers.get("Host", "")
        if not listening.knows_host(host):
            raise TurnedDown(421, "This server does not go by that name. See --public-url.")
        if not all(listening.knows_origin(origin, host) for origin in headers.getall("Origin", ())):
            raise TurnedDown(403, "Requests from web pages are refused.")
        if not listening.admits(headers.get("Authorization", "")):
            raise TurnedDown(401, "Send the server's token as 'Authorization: Bearer TOKEN'.")


async def body_of(request: web.Request) -> bytes:
    try:
        async with asyncio.timeout(BODY_SECONDS):
            return await request.read()
    except web.HTTPRequestEntityTooLarge:
        raise TurnedDown(413, f"A body holds at most {MAX_BYTES} bytes.") from None
    except (TimeoutError, ConnectionError):
        raise TurnedDown(408, "The body did not arrive in time.") from None


def _key(secret: str) -> bytes:
    """Secrets are looked up by their hash, so that timing a look-up reveals nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def _error(status: int, message: str, headers: dict[str, str] | None = None) -> web.Response:
    return web.json_response({"error": message}, status=status, headers=headers)
