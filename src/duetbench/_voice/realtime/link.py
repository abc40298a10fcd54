"""One WebSocket. It is always being read, so pings are answered while the line stands still."""

import asyncio
import json
import re
from collections.abc import Iterable
from contextlib import suppress

import aiohttp
from aiohttp import WSMsgType

from duetbench._players.models.failures import Cause, Failure, retry_after
from duetbench._system.network import trusted_certificates
from duetbench._voice.realtime.session import Json
from duetbench._voice.realtime.target import Target

_LARGEST_MESSAGE = 64 << 20
_LARGEST_REFUSAL = 1 << 16
_CLOSE_SECONDS = 2
_ABOUT_THE_KEY = re.compile(r"(?i)api.key|unregistered caller|unauthenticated|unauthori[sz]ed")


class SocketLink:
    def __init__(self, target: Target) -> None:
        self.frames = 0
        """How many have arrived, pongs included."""
        self._target = target
        self._inbox: asyncio.Queue[str | bytes | Failure] = asyncio.Queue()
        self._http = aiohttp.ClientSession(
            timeout=aiohttp.ClientTimeout(), proxy=target.proxy, middlewares=[_only_upgrades]
        )
        self._socket: aiohttp.ClientWebSocketResponse | None = None
        self._reader: asyncio.Task[None] | None = None

    @property
    def waiting(self) -> bool:
        """Whether `next` has something already."""
        return not self._inbox.empty()

    async def open(self) -> None:
        try:
            self._socket = await self._http.ws_connect(
                self._target.url,
                headers=self._target.headers,
                autoping=False,
                ssl=trusted_certificates(self._target.url),
                max_msg_size=_LARGEST_MESSAGE,
                timeout=aiohttp.ClientWSTimeout(ws_close=_CLOSE_SECONDS),
            )
        except aiohttp.ClientSSLError as error:
            raise Failure(None, type(error).__name__, cause=Cause.CERTIFICATE) from None
        except (aiohttp.ClientError, OSError) as error:  # Its text can hold the URL.
            raise Failure(None, f"it cannot be reached: {type(error).__name__}") from None
        self._reader = asyncio.create_task(self._read(self._socket))

    async def next(self) -> str | bytes:
        """Raises `Failure` once the socket has closed."""
        if isinstance(frame := await self._inbox.get(), Failure):
            raise frame
        return frame

    async def send(self, messages: Iterable[Json], ping: bool = False) -> None:
        """A closed socket is left for `next` to report, after the server's last words."""
        assert self._socket
        with suppress(aiohttp.ClientError, ConnectionError):
            for message in messages:
                await self._socket.send_str(json.dumps(message))
            if ping:
                await self._socket.ping()

    async def close(self) -> None:
        try:
            if self._socket and self._reader:
                self._reader.cancel()
                with suppress(TimeoutError):
                    async with asyncio.timeout(_CLOSE_SECONDS):
                        await asyncio.wait([self._reader])
                        await self._socket.close()
        finally:
            await self._http.close()

    async def _read(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        while True:
            frame = await socket.receive()
            self.frames += 1
            if frame.type in (WSMsgType.TEXT, WSMsgType.BINARY):
                self._inbox.put_nowait(frame.data)
            elif frame.type is WSMsgType.PING:
                with suppress(aiohttp.ClientError, ConnectionError):
                    await socket.pong(frame.data)
            elif frame.type is not WSMsgType.PONG:
                self._inbox.put_nowait(_closed(frame))
                return


async def _only_upgrades(
    request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """Fail on anything but an upgrade. aiohttp would drop the body, or redirect with the key."""
    response = await handler(request)
    if response.status == 101:
        return response
    async with response:
        body = (await response.content.read(_LARGEST_REFUSAL)).decode(errors="replace")
    with suppress(ValueError):
        body = json.loads(body)
    words = f"HTTP {response.status}: {Failure(response.status, body).message}"
    error = {"message": words, "body": body}
    raise Failure(response.status, error, retry_after=retry_after(response.headers))


def _closed(frame: aiohttp.WSMessage) -> Failure:
    """A close frame as a failure with the matching HTTP status. Gemini reports all errors so."""
    if frame.type is not WSMsgType.CLOSE:
        return Failure(None, "the connection was lost")
    code, reason = frame.data, frame.extra or ""
    words = f"closed with code {code}: {reason}".removesuffix(": ")
    if code not in (1003, 1007, 1008) and code < 3000:
        return Failure(503, words)
    if re.search(r"(?i)rate.limit|quota|exhausted", reason):
        return Failure(429, words)
    return Failure(401 if _ABOUT_THE_KEY.search(reason) else 400, words)
