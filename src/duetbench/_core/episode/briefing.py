"""What each side is told before the first word."""

from duetbench._core.episode.events import Mode
from duetbench._core.episode.suite import Suite
from duetbench._core.episode.task import Task
from duetbench._core.episode.view import View
from duetbench._core.episode.wording import fill
from duetbench._core.errors import InputError
from duetbench._core.world.domain import SIDES
from duetbench._core.world.tools import Call, Side, ToolSpec

DONE = ToolSpec(
    "done", "Close the ticket once nothing is left to do.", {"properties": {}, "type": "object"}
)


def reach(side: Side, mode: Mode) -> tuple[Side, ...]:
    """The sides whose tools a player can use."""
    if mode == "no-user":
        return SIDES if side == "agent" else ()
    return (side,)


def unplayable(task: Task, mode: Mode) -> str | None:
    """What a task lacks for a mode, if anything."""
    if mode == "no-user" and task.ticket is None:
        return "a ticket"
    return "a solution" if mode == "oracle-plan" and not task.solution else None


def opening_view(suite: Suite, task: Task, side: Side, mode: Mode, seed: int) -> View:
    if lacking := unplayable(task, mode):
        raise InputError(f"Task {task.id!r} cannot be run in {mode} mode without {lacking}.")
    wording = suite.wording
    specs = [
        tool.spec
        for owner in reach(side, mode)
        for tool in suite.domain.tools.values()
        if tool.side == owner
    ]
    if side == "customer" and task.customer_tools is not None:
        specs = [spec for spec in specs if spec.name in task.customer_tools]
    if side == "agent" and mode == "no-user":
        specs.append(DONE)
    tools = tuple(wording.tools.get(spec.name, spec) for spec in specs)

    if side == "customer":
        template = wording.customer_with_tools if tools else wording.customer
        prompt = fill(template, scenario=task.customer)
        return View(side, mode, seed, prompt, tools, (), scenario=task.customer)
    policy = suite._policy_for(task)
    if mode == "no-user":
        prompt = fill(wording.no_user, policy=wording.no_user_policy or policy, ticket=task.ticket)
        return View(side, mode, seed, prompt, tools, (), ticket=task.ticket)
    if mode == "oracle-plan":
        plan = "\n".join(_step(suite, n, call) for n, call in enumerate(task.solution, 1))
        return View(
            side, mode, seed, fill(wording.oracle_plan, policy=policy, plan=plan), tools, ()
        )
    return View(side, mode, seed, fill(wording.agent, policy=policy), tools, ())


def _step(suite: Suite, number: int, call: Call) -> str:
    tool = suite.domain.tools.get(call.name)
    customers = tool is not None and tool.side == "customer"
    arguments = call.arguments if isinstance(call.arguments, dict) else {}
    listed = ", ".join(f"{name}={value}" for name, value in arguments.items())
    template = suite.wording.customer_step if customers else suite.wording.agent_step
    return fill(template, number=number, call=f"{call.name}({listed})")
