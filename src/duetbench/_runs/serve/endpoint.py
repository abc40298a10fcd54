"""A remote agent's URL and credentials, and bounded requests to it."""

import re
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.request import getproxies, proxy_bypass

import aiohttp
from pydantic import BaseModel, ConfigDict, ValidationError
from yarl import URL

from duetbench._core.errors import InputError, explain
from duetbench._players.blame import PlayerFailed
from duetbench._runs.serve.protocol import MAX_BYTES
from duetbench._system.network import is_loopback, trusted_certificates
from duetbench._system.secrets import public_settings, public_url

TOKEN_VARIABLE = "DUETBENCH_AGENT_TOKEN"
_HEADER = re.compile(r"[\w!#$%&'*+.^`|~-]+\n[ -~]*", re.ASCII)


class _Args(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    token: str | None = None
    headers: dict[str, str] = {}


class Untrusted(PlayerFailed):
    def __init__(self) -> None:
        super().__init__("crash", "The agent's endpoint has no connection that we can trust.")


class BadStatus(PlayerFailed):
    def __init__(self, status: int) -> None:
        super().__init__("crash", f"The agent's endpoint answered HTTP {status}.")
        self.status = status


@dataclass(frozen=True)
class AgentUrl:
    url: URL = field(repr=False)
    headers: Mapping[str, str] = field(repr=False)

    @classmethod
    def of(cls, text: str, args: Mapping[str, Any], env: Mapping[str, str]) -> Self:
        try:
            url = URL(text)
            settings = _Args.model_validate(dict(args))
        except ValidationError as error:
            raise InputError(
                f'For a remote agent, --agent-args takes "token" and "headers". {explain(error)}'
            ) from None
        except ValueError:
            url = URL()
        if not url.host:  # The text is not repeated: it may hold a key.
            raise InputError("The agent's URL must look like http://host:port/path.")
        headers = {name.lower(): value.strip() for name, value in settings.headers.items()}
        if settings.token:
            headers["authorization"] = f"Bearer {settings.token.strip()}"
        if url.user or url.password:
            pair = f"{url.user or ''}:{url.password or ''}".encode()
            headers.setdefault("authorization", f"Basic {b64encode(pair).decode()}")
        if token := env.get(TOKEN_VARIABLE, "").strip():
            headers.setdefault("authorization", f"Bearer {token}")
        if not all(_HEADER.fullmatch(f"{name}\n{value}") for name, value in headers.items()):
            raise InputError("The agent's token and headers must each be one line of ASCII.")
        public_settings({"url": str(url), "headers": headers})  # Remembers their secrets.
        return cls(url.with_user(None).with_fragment(None), headers)

    @property
    def shown(self) -> str:
        return public_url(str(self.url))

    async def request(
        self,
        method: str,
        body: bytes = b"",
        headers: Mapping[str, str] | None = None,
        path: str | None = None,
        query: Mapping[str, str] | None = None,
    ) -> bytes:
        """The body of a good reply. Anything else is the agent's failure.

        No request is ever sent twice, so each has a connection of its own: one kept open could be
        closed by the other end just as it is used. Redirects would take credentials elsewhere.
        """
        url = self.url if path is None else self.url.with_path(path, keep_query=True)
        host = url.raw_host or ""
        proxy = None if is_loopback(host) or proxy_bypass(host) else getproxies().get(url.scheme)
        try:
            async with aiohttp.request(
                method,
                url,
                params=query,
                data=body or None,
                headers={**(headers or {}), **self.headers},
                allow_redirects=False,
                proxy=proxy,
                ssl=trusted_certificates(url),
                timeout=aiohttp.ClientTimeout(),
            ) as response:
                if not 200 <= response.status < 300:
                    raise BadStatus(response.status)
                reply = bytearray()
                async for chunk in response.content.iter_any():
                    reply += chunk
                    if len(reply) > MAX_BYTES:
                        raise PlayerFailed("crash", f"The reply is over {MAX_BYTES} bytes long.")
                return bytes(reply)
        except aiohttp.ClientSSLError:
            raise Untrusted from None
        except (aiohttp.ClientError, OSError) as error:  # Their texts can quote the URL.
            unreached = isinstance(error, aiohttp.ClientConnectorError)
            what = "cannot be reached" if unreached else "broke off"
            detail = f"The agent's endpoint {what} ({type(error).__name__})."
            raise PlayerFailed("crash", detail) from None
