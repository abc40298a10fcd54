"""What a remote agent says that it has spent."""

import pytest
from mcp import Client

import duetbench
from duetbench import Usage
from duetbench._runs.serve.protocol import Unreadable, read_move
from tests.serve import parts
from tests.serve.parts import FREEZE, post
from tests.support.running import records

ANTHROPIC = {"cache_read_input_tokens": 60, "cache_creation_input_tokens": 30}


@pytest.mark.parametrize(
    "usage",
    [
        {"input_tokens": 100, "cached_tokens": 60, "output_tokens": 7, "total_tokens": 107},
        {"input_tokens": 100, "input_tokens_details": {"cached_tokens": 60}, "output_tokens": 7},
        {
            "prompt_tokens": 100,
            "prompt_tokens_details": {"cached_tokens": 60},
            "completion_tokens": 7,
        },
        {"input_tokens": 10, "output_tokens": 7, **ANTHROPIC},
        {"prompt_tokens": 100, "completion_tokens": 7, "prompt_tokens_details": None, **ANTHROPIC},
    ],
)
def test_every_spelling_gives_the_same_counts(usage):
    assert read_move({"text": "", "usage": usage}).usage == Usage(1, 1, 100, 60, 7, unpriced=1)
    priced = usage | {"cost": 2, "requests": 3}
    assert read_move({"text": "", "usage": priced}).usage == Usage(3, 3, 100, 60, 7, dollars=2)


@pytest.mark.parametrize(
    ("usage", "problem"),
    [
        ({"cost": -0.1}, "usage.cost: .* greater than or equal to 0"),
        ({"cost": float("nan")}, "usage.cost: .* finite"),
        ({"cost": "0.1"}, "usage.cost: .* number"),
        ({"prompt_tokens": 1.5}, "usage.prompt_tokens: .* integer"),
        ({"requests": True}, "usage.requests: .* integer"),
        ({"output_tokens": 10**400}, "usage.output_tokens: .* less than"),
        ({"input_tokens": 1, "cached_tokens": 2}, "usage: The input tokens include"),
        (3, "usage: .* dictionary"),
    ],
)
def test_a_bad_value_is_named(usage, problem):
    with pytest.raises(Unreadable, match=problem):
        read_move({"text": "", "usage": usage})


async def test_the_budget_sees_a_loop_over_mcp_that_reports_at_its_end():
    async def agent(turn, request):
        async with Client(turn["mcp_url"]) as tools:
            await tools.call_tool(**FREEZE)
        return {"text": "It is frozen.", "usage": {"cost": 1.5, "requests": 2}}

    async with parts.vendor(agent) as url:
        settings = parts.settings(agent=url, trials=5, concurrency=1, budget=2)
        summary = await duetbench.arun(**settings)
    assert [record.usage["agent"].cost for record in records(summary.path)] == [1.5, 1.5]
    assert summary.usage["agent"] == Usage(4, 4, dollars=3)


async def test_usage_counts_when_a_call_over_mcp_has_ended_the_episode():
    async def agent(turn, request):
        async with Client(turn["mcp_url"]) as tools:
            for _ in range(4):
                await tools.call_tool(**FREEZE)
        return {"text": "I give up.", "usage": {"cost": 1.5}}

    async with parts.vendor(agent) as url:
        (record,) = await parts.run(url, max_steps=4)
    assert (record.end.reason, record.usage["agent"].cost) == ("max_steps", 1.5)


async def test_a_server_stops_at_the_budget():
    async with parts.serving(trials=2, budget=1) as server:
        episode = await parts.start(server)
        await post(episode["url"], {"calls": [FREEZE], "usage": {"cost": 0.75}})
        await post(episode["url"], {"text": "It is frozen.", "usage": {"cost": 0.5}})
        status, _ = await parts.send("POST", f"{server.url}/episodes", {})
    assert (status, server.summary.usage["agent"].cost) == (402, 1.25)
