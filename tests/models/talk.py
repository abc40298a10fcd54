"""The small conversation that the model tests share."""

import json
from types import SimpleNamespace

from duetbench._players.models import ChatMessage, Request
from tests.support.chat_server import Raw

FREE = {"prices": {"input": 0, "output": 0}}
OK = {"content": "Done."}
LOOK_UP = SimpleNamespace(
    name="look_up",
    description="Find a parcel.",
    parameters={
        "type": "object",
        "title": "Parcel",
        "properties": {
            "parcel": {"type": "string", "title": "Id"},
            "depot": {"anyOf": [{"const": "north"}, {"type": "null"}], "default": None},
        },
        "required": ["parcel"],
    },
)
SYSTEM = ChatMessage("system", "You track parcels.")
GREETING = ChatMessage("assistant", "Good morning.")
ASK = Request([SYSTEM, GREETING, ChatMessage("user", "Where is P7?")], [LOOK_UP])


def after(reply, request=ASK):
    """The request that follows `reply`, once it has been saved and loaded again."""
    native = json.loads(json.dumps(reply.native, ensure_ascii=False).encode())
    said = ChatMessage("assistant", reply.text, reply.calls, native=native)
    answers = [ChatMessage("tool", "In the van.", answers=call) for call in reply.calls]
    following = answers or [ChatMessage("user", "Go on.")]
    return Request([*request.messages, said, *following], request.tools)


def error(status, message="", headers=None, **fields):
    return Raw(status, {"error": {"message": message, **fields}}, headers)
