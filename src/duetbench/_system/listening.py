"""Where a server of ours listens, and whom it lets in."""

import hmac
import re
from dataclasses import dataclass, field

from yarl import URL

from duetbench._core.errors import InputError
from duetbench._system.network import is_loopback
from duetbench._system.secrets import KNOWN

TOKEN_VARIABLE = "DUETBENCH_TOKEN"
_TOKEN = re.compile(r"[!-~]{16,}")
_EVERY_ADDRESS = ("", "0.0.0.0", "::")


@dataclass(frozen=True)
class Listening:
    """Making one checks the settings, so a bad one is refused before anything is bound."""

    host: str = "127.0.0.1"
    port: int = 0
    public_url: str | None = None
    token: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not 0 <= self.port <= 65535:
            raise InputError("--port is a number from 0 to 65535.")
        if self.token is not None and not _TOKEN.fullmatch(self.token):
            raise InputError("The token must be 16 or more ASCII characters, without spaces.")
        KNOWN.remember(self.token)
        if self.public_url is not None and not _is_base(self.public_url):
            raise InputError(
                "--public-url must look like http://host:port, with no password or query."
            )
        if self.token is None and not all(map(is_loopback, self._names)):
            raise InputError(
                "A server that other machines can reach needs a token. "
                f"Set {TOKEN_VARIABLE} or --token, and give it to the agent as a bearer token."
            )
        if self.host in _EVERY_ADDRESS and self.public_url is None:
            raise InputError("With this --host, give the address that agents use as --public-url.")
        if self.public_url is not None and not self.port:
            raise InputError("--public-url needs a fixed --port to lead to.")

    @property
    def _names(self) -> list[str]:
        public = [URL(self.public_url).raw_host or ""] if self.public_url else []
        return [self.host.lower(), *public]

    def url(self, port: int) -> str:
        """The address that agents are given, once the port is known."""
        own = URL.build(scheme="http", host=self.host or "localhost", port=port)
        return (self.public_url or str(own)).rstrip("/")

    def knows_host(self, header: str) -> bool:
        """A page that rebinds its own name to this machine still sends that name."""
        match = re.fullmatch(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d+)?", header.lower())
        name = (match[1] or match[2]) if match else None
        return name is not None and (name in self._names or is_loopback(name))

    def knows_origin(self, origin: str, host: str) -> bool:
        public = [str(URL(self.public_url).origin())] if self.public_url else []
        return origin.lower() in (f"http://{host.lower()}", *public)

    def admits(self, authorization: str) -> bool:
        if self.token is None:
            return True
        scheme, _, given = authorization.partition(" ")
        same = hmac.compare_digest(given.strip().encode(errors="replace"), self.token.encode())
        return same and scheme.lower() == "bearer"


def _is_base(text: str) -> bool:
    try:
        url = URL(text)
    except ValueError:
        return False
    extras = url.user, url.password, url.query_string, url.fragment
    return url.scheme in ("http", "https") and bool(url.host) and not any(extras)
