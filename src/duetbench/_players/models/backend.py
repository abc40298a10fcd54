"""The interface of one provider's API format: it sends a request once, and never retries."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from duetbench._players.models.chat import ChatCall, Request

CONNECT_SECONDS = 60
"""Long, because a busy event loop is slow to notice that a connection has opened."""
STREAM_PATIENCE = 12
"""A streamed reply may be silent for one time-out, and may take this many of them in all."""


@dataclass(slots=True)
class Tokens:
    input: int
    output: int
    cached: int = 0
    cache_written: int = 0


@dataclass(slots=True)
class Answer:
    """A provider's response as a backend read it. `Connection` checks it and makes a `Reply`."""

    text: str
    calls: Sequence[ChatCall]
    native: Any
    truncated: bool
    tokens: Tokens | None
    dollars: float | None = None
    """The cost, if the server reported one."""
    model: str | None = None
    """The model's name as the server reported it, which resolves an alias."""
    ending: str = ""
    """Why the reply ended, in the provider's own words."""


class Backend(Protocol):
    async def send(self, request: Request, parameters: Mapping[str, Any], stream: bool) -> Answer:
        """Make one attempt, or raise `Failure`. Parameters have Chat Completions names."""

    def on_the_wire(self, parameters: Mapping[str, Any]) -> dict[str, Any]:
        """The parameters of the latest request, as the provider got them."""

    async def close(self) -> None: ...
