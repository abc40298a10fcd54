"""SmolLM2-135M-Instruct under llama.cpp. It shows that the plumbing works, not that it can help."""

from typing import Literal

import pytest

import duetbench
from duetbench import Call, Db, Domain, Result, Row, Suite, Table, Task
from tests.support.llama import llama_server
from tests.support.running import records

pytestmark = pytest.mark.slow


class Order(Row):
    order_id: str
    status: str = "open"


class ShopDb(Db):
    orders = Table(Order, key="order_id")


shop = Domain(
    "shop", db=ShopDb, policy="Cancel on request.", data={"orders": [{"order_id": "W123"}]}
)


@shop.tool
def cancel_order(db, order_id: Literal["W123"]) -> str:
    """Cancel an order."""
    db.orders[order_id].status = "cancelled"
    return "Cancelled."


def test_a_real_model_calls_a_tool_and_the_episode_is_graded():
    task = Task(
        id="cancel",
        customer={"wants": "Cancel my order W123."},
        expect={"solution": [Call("cancel_order", {"order_id": "W123"})]},
    )
    # So small a model calls a tool only when it is told that it must.
    args = {"tool_choice": "required", "parallel_tool_calls": False, "max_tokens": 80}
    with llama_server() as url:
        summary = duetbench.run(
            Suite.of(shop, [task]),
            agent="smol",
            agent_url=url,
            agent_args=args,
            trials=1,
            max_steps=5,
            out="run",
        )
    (record,) = records("run")
    result = next(event for event in record.events if isinstance(event, Result))
    assert [change.after for change in result.changes] == ["cancelled"]
    assert (summary.graded, record.grade.checks["state"]) == (1, True)
    assert summary.usage["agent"].output_tokens > 0


def test_episodes_that_fill_a_shared_cache_together_are_not_blamed_for_it():
    rules = " ".join(f"Rule {n}: be kind to customer number {n}." for n in range(12))
    wordy = Domain("wordy", db=ShopDb, policy=rules, data={"orders": []})
    task = Task(id="talk", customer={"wants": "Say hello."}, expect={"says": ["hello"]})
    with llama_server(context=512, slots=4) as url:
        summary = duetbench.run(
            Suite.of(wordy, [task]),
            agent="smol",
            agent_url=url,
            agent_args={"max_tokens": 8, "cache_prompt": False},
            trials=6,
            max_steps=2,
            out="run",
        )
    assert {record.end.reason for record in records("run")} == {"max_steps"}
    assert summary.usage["agent"].requests > summary.usage["agent"].replies == 6
