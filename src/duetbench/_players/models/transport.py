"""HTTP to a server in OpenAI's format: one attempt, whose trouble is raised as a `Failure`."""

import json
from collections.abc import Mapping
from typing import Any

import aiohttp
from pydantic_core import from_json
from yarl import URL

from duetbench._players.models.backend import CONNECT_SECONDS
from duetbench._players.models.failures import Cause, Failure, retry_after
from duetbench._players.models.repair import without_surrogates
from duetbench._players.models.reply_size import ReplySize
from duetbench._system.network import trusted_certificates

_UNLIMITED = aiohttp.ClientTimeout(total=None, sock_connect=CONNECT_SECONDS)


class Transport:
    def __init__(
        self, url: URL | str | None, headers: Mapping[str, str], proxy: str | None
    ) -> None:
        self._session = aiohttp.ClientSession(
            # Uvicorn, which vLLM and SGLang run on, closes idle connections after 5 seconds.
            connector=aiohttp.TCPConnector(
                limit=0, keepalive_timeout=4, ssl=trusted_certificates(url)
            ),
            headers=headers,
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=proxy,
        )

    async def post(self, url: URL | str, body: Any, silence: float | None = None) -> bytes:
        """`body` is bytes, a form, or a dictionary to send as JSON.

        `silence` is given for a stream: the most seconds for which the server may send nothing.
        """
        content = {"json" if isinstance(body, dict) else "data": body}
        timeout = _UNLIMITED
        if silence:
            timeout = aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS, sock_read=silence)
        try:
            # A redirect could carry a key to another host.
            async with self._session.post(
                url, allow_redirects=False, timeout=timeout, **content
            ) as response:
                size = ReplySize(streamed=bool(silence) and response.ok)
                raw = b"".join([chunk async for chunk in size.limit(response.content.iter_any())])
        except aiohttp.SocketTimeoutError:
            raise Failure(None, f"silent for {silence:g} seconds", cause=Cause.TIMEOUT) from None
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as problem:
            raise Failure(None, str(problem), connected=False) from None
        except (aiohttp.ClientError, OSError) as problem:
            raise Failure(None, str(problem) or type(problem).__name__) from None
        if response.status >= 300:
            raise Failure(response.status, decode(raw), retry_after=retry_after(response.headers))
        return raw

    async def close(self) -> None:
        await self._session.close()


def decode(raw: bytes) -> Any:
    """The body as JSON, or as text if it is not JSON."""
    try:
        return from_json(raw)
    except ValueError:
        text = raw.decode(errors="replace")
    try:
        return without_surrogates(json.loads(text))
    except (ValueError, RecursionError):
        return text
