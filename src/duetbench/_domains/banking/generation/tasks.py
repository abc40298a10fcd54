"""Adapts a desk's task to banking: it adds the verification, and wraps hidden tools' calls."""

from collections.abc import Iterator
from dataclasses import replace

from duetbench import Call, Domain, Outcome, Task
from duetbench._domains.banking.generation.atoms.service import FAIL_VERIFICATION
from duetbench._domains.scene import call

_CUSTOMER_TOOLS = (
    "apply_for_credit_card",
    "call_discoverable_user_tool",
    "list_discoverable_user_tools",
)
_ON_TOOLS = (
    "Use a tool of your own only when the agent tells you to, with the values that it gives you, "
    "and say what came of it."
)


def finished(domain: Domain, task: Task) -> Task:
    tags = {name: value for name, value in task.tags.items() if name != "rules"}
    verifiable = tags["intent"] != FAIL_VERIFICATION
    first = [_verification(domain, str(tags["customer"]))] if verifiable else []
    tags["documents"] = len(task.documents)
    instructions = f"{task.customer.instructions}\n{_ON_TOOLS}"
    return task.model_copy(
        update={
            "customer": task.customer.model_copy(update={"instructions": instructions}),
            "expect": tuple(_outcome(domain, outcome, first) for outcome in task.expect),
            "customer_tools": _CUSTOMER_TOOLS,
            "tags": tags,
        }
    )


def _verification(domain: Domain, user_id: str) -> Call:
    db = domain.open(domain.state)
    return call("log_verification", **db.users[user_id].given(), time_verified=f"{db.now} EST")


def _outcome(domain: Domain, outcome: Outcome, first: list[Call]) -> Outcome:
    hand_offs = {wanted.name for wanted in outcome.calls}
    reasons = (
        Call(step.name, {"reason": step.arguments["reason"]})
        for step in outcome.solution
        if step.name in hand_offs and isinstance(step.arguments, dict)
    )
    solution = (*first, *_through_wrappers(domain, outcome.solution))
    return outcome.model_copy(update={"solution": solution, "calls": tuple(reasons)})


def _through_wrappers(domain: Domain, solution: tuple[Call, ...]) -> Iterator[Call]:
    """Each call keeps the id that tells the oracle which request it belongs to."""
    unlocked = set()
    for step in solution:
        if step.name not in domain.hidden:
            yield step
        elif domain.hidden[step.name].side == "customer":
            arguments = {"discoverable_tool_name": step.name, "arguments": step.json}
            yield Call("call_discoverable_user_tool", arguments, step.id)
        else:
            name = {"agent_tool_name": step.name}
            if step.name not in unlocked:
                unlocked.add(step.name)
                yield replace(call("unlock_discoverable_agent_tool", **name), id=f"{step.id}0")
            yield Call("call_discoverable_agent_tool", {**name, "arguments": step.json}, step.id)
