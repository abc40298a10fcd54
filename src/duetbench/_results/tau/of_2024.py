"""The results format of the first τ-bench (2024), restated in tau2-bench's."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

_HANDOFF = "transfer_to_human_agents"
_TOOL_WORDS = {
    "airline": re.compile("reservation|flight|airport|certificate"),
    "retail": re.compile("order|product|find_user_id|user_address"),
}


def infer_domain(tool_names: Iterable[str]) -> str | None:
    """The file does not name its domain, but most tools exist in only one of the two."""
    votes = Counter(
        domain for name in tool_names for domain, words in _TOOL_WORDS.items() if words.search(name)
    )
    return votes.most_common(1)[0][0] if votes else None


def as_task(row: Mapping[str, Any]) -> dict[str, Any] | None:
    """The old grader compared the database and looked for `outputs` in the agent's words."""
    task = row["info"].get("task")
    if task is None:
        return None
    task_id = str(row["task_id"])
    actions = [
        {"action_id": f"{task_id}_{n}", "name": action["name"], "arguments": action["kwargs"]}
        for n, action in enumerate(task["actions"])
        if action["name"] != "respond"
    ]
    return {
        "id": task_id,
        "user_scenario": {"instructions": task["instruction"]},
        "evaluation_criteria": {
            "actions": actions,
            "communicate_info": task.get("outputs") or [],
            "reward_basis": ["DB", "COMMUNICATE"],
        },
    }


def as_simulation(row: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "task_id": row["task_id"],
        "trial": row.get("trial"),
        "termination_reason": _termination(row),
        "messages": [_message(message) for message in row["traj"]],
        "reward_info": {"reward": row["reward"]},
    }


def _termination(row: Mapping[str, Any]) -> str:
    if "error" in row["info"]:
        return "unexpected_error"  # The old scores count a crash as a failure.
    last = row["traj"][-1] if row["traj"] else {}
    if last.get("role") == "tool" and last.get("name") == _HANDOFF:
        return "agent_stop"
    stopped = last.get("role") == "user" and "###STOP###" in (last.get("content") or "")
    return "user_stop" if stopped else "max_steps"


def _message(message: Mapping[str, Any]) -> dict[str, Any]:
    role, content = message["role"], message.get("content")
    return {
        "role": role,
        "content": content,
        "tool_calls": [
            {"id": call.get("id"), **call["function"]} for call in message.get("tool_calls") or ()
        ],
        "error": role == "tool" and str(content).startswith(("Error", "Unknown action")),
    }
