"""The one narrow interface to language models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from duetbench._core.usage import Usage


class ToolOffer(Protocol):
    """A tool as a model is told of it."""

    @property
    def name(self) -> str: ...
    @property
    def description(self) -> str: ...
    @property
    def parameters(self) -> Mapping[str, Any]: ...


@dataclass(frozen=True, slots=True)
class ChatCall:
    id: str
    name: str
    arguments: str
    """The JSON text as the model wrote it, which may be broken."""


@dataclass(slots=True)
class ChatMessage:
    role: Literal["system", "user", "assistant", "tool"]
    text: str = ""
    calls: tuple[ChatCall, ...] = ()
    answers: ChatCall | None = None
    """For a tool message, the call that it answers."""
    native: Any = None
    """For an assistant message, `Reply.native` as it was received."""
    encoded: bytes | None = field(default=None, init=False, repr=False, compare=False)
    """Kept by the client, since a conversation sends each message again with every request."""
    counted: int | None = field(default=None, init=False, repr=False, compare=False)
    """Kept by the client: the prompt tokens that the server counted up to this message."""

    @property
    def size(self) -> int:
        """In characters, without reasoning."""
        return len(self.text) + sum(len(call.arguments) for call in self.calls)


@dataclass(slots=True)
class Request:
    messages: Sequence[ChatMessage]
    tools: Sequence[ToolOffer] = ()
    must_call: bool = False
    seed: int | None = None
    opening: bool = False
    """Whether this is the model's first turn. An overflow then cannot be the model's fault."""

    @property
    def size(self) -> int:
        """In characters, without reasoning."""
        tools = sum(len(tool.description) + len(str(tool.parameters)) for tool in self.tools)
        return tools + sum(message.size for message in self.messages)


@dataclass(slots=True)
class Reply:
    text: str
    """Visible text only: no reasoning."""
    calls: tuple[ChatCall, ...]
    """Ids are never empty and differ within the reply."""
    usage: Usage
    native: Any = None
    """JSON that only its author may see again, such as reasoning. None if there is none."""
    truncated: bool = False


class ModelError(Exception):
    """A request that got no usable reply. The message holds no secret."""

    def __init__(self, message: str, usage: Usage | None = None) -> None:
        super().__init__(message)
        self.usage = usage or Usage()


class Outage(ModelError):
    """The provider kept failing."""


class Refused(Outage):
    """The provider would not answer this one conversation, as when moderation flags it."""


class ContextOverflow(ModelError):
    """The conversation no longer fits the model."""


class Misconfigured(ModelError):
    """No request can succeed until a setting changes, such as a model name or a parameter."""


class KeyRefused(Misconfigured):
    """The provider does not accept the credentials."""


class Model(Protocol):
    async def complete(self, request: Request) -> Reply:
        """Answer one request, or raise a `ModelError`."""

    async def close(self) -> None: ...
