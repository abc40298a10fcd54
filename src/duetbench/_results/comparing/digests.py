"""Hashes by which a task or a policy can be told to be the same in both harnesses."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any


def task_digests(source: Mapping[str, Any] | None) -> dict[str, str]:
    """Results files fill in defaults that the release's files omit, so both are normalised."""
    try:
        task = source or {}
        criteria, start = task["evaluation_criteria"] or {}, task.get("initial_state") or {}
        content = [
            task["user_scenario"],
            task.get("ticket"),
            start.get("initialization_data"),
            [
                (m["role"], m.get("content"), [c["name"] for c in m.get("tool_calls") or ()])
                for m in start.get("message_history") or ()
            ],
            [(a["func_name"], a["arguments"]) for a in start.get("initialization_actions") or ()],
            [(a["name"], a["arguments"]) for a in criteria.get("actions") or ()],
            [
                (a["func_name"], a["arguments"], a.get("assert_value", True))
                for a in criteria.get("env_assertions") or ()
            ],
            criteria.get("communicate_info") or (),
            criteria.get("nl_assertions") or (),
        ]
        basis = sorted(criteria.get("reward_basis", ("DB", "COMMUNICATE")))
        return {"reward basis": digest(basis), "task content": digest(_without_nulls(content))}
    except (KeyError, TypeError, AttributeError):
        return {}


def policy_digest(policy: str) -> str:
    """The same hash that `run.json` has for a policy."""
    return hashlib.sha256(policy.encode(errors="replace") + b"\0").hexdigest()[:16]


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            key: _without_nulls(item) for key, item in value.items() if item is not None
        } or None
    return [_without_nulls(item) for item in value] if isinstance(value, list | tuple) else value
