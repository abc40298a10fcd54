"""Language models behind one interface. Nothing heavy is imported until the first request.

`providers.py` lists the providers, and `endpoint.py` works out an address and a key. A `Connection`
retries a request until it has a reply or knows whose trouble it is (`failures.py`, `diagnosis.py`).
Its `Sender` makes the single attempts, through `completions.py` for Chat Completions and through
pydantic-ai (`hosted.py`) for every other format.
"""

from duetbench._players.models.chat import (
    ChatCall,
    ChatMessage,
    ContextOverflow,
    KeyRefused,
    Misconfigured,
    Model,
    ModelError,
    Outage,
    Refused,
    Reply,
    Request,
    ToolOffer,
)
from duetbench._players.models.connection import Connection, connect

__all__ = [
    "ChatCall",
    "ChatMessage",
    "Connection",
    "ContextOverflow",
    "KeyRefused",
    "Misconfigured",
    "Model",
    "ModelError",
    "Outage",
    "Refused",
    "Reply",
    "Request",
    "ToolOffer",
    "connect",
]
