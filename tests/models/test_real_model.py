import json
from types import SimpleNamespace

import pytest

from duetbench._players.models import ChatMessage, ContextOverflow, Request
from tests.models.talk import after
from tests.support.llama import llama_server

pytestmark = pytest.mark.slow

GET_ORDER = SimpleNamespace(
    name="get_order",
    description="Look up an order.",
    parameters={
        "type": "object",
        "properties": {"order_id": {"type": "string", "enum": ["W123"]}},
        "required": ["order_id"],
    },
)


async def test_a_real_model_makes_a_forced_call_and_takes_its_result(open_model):
    ask = Request([ChatMessage("user", "Look up my order W123.")], [GET_ORDER], must_call=True)
    args = {"max_tokens": 60, "parallel_tool_calls": False, "retries": 0}
    with llama_server() as url:
        model = open_model("smol", url=url, args=args, defaults={"temperature": 0})
        reply = await model.complete(ask)
        following = await model.complete(after(reply, ask))
        with pytest.raises(ContextOverflow):
            await model.complete(Request([ChatMessage("user", "word " * 9000)]))

    assert [(call.name, json.loads(call.arguments)) for call in reply.calls] == [
        ("get_order", {"order_id": "W123"})
    ]
    assert following.usage.input_tokens > reply.usage.input_tokens > 0
    assert not model.omitted
