"""The verdict that tau2-bench 1.0.1 gives, mistakes included."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from duetbench._core.episode.events import Event, Message
from duetbench._core.episode.keyed import Keyed
from duetbench._core.episode.task import Action, Assertion, Reference
from duetbench._core.world.db import ToolError
from duetbench._core.world.domain import Domain
from duetbench._core.world.state import State
from duetbench._core.world.tools import Call
from duetbench._grading.trace import Trace


@dataclass(frozen=True, slots=True)
class ReferenceChecks:
    """Every check, whether or not the task's basis counts it. Lists follow the task's order."""

    db_match: bool
    assertions: tuple[bool, ...]
    actions: tuple[bool, ...]
    communicate: tuple[bool, ...]

    def passes(self, reference: Reference, judged: bool = True) -> bool:
        checks: Mapping[str, bool] = {
            "DB": self.db_match,
            "ENV_ASSERTION": all(self.assertions),
            "ACTION": all(self.actions),
            "COMMUNICATE": all(self.communicate),
            "NL_ASSERTION": judged,
        }
        return all(checks[name] for name in reference.basis)


def reference_checks(
    domain: Domain, reference: Reference, trace: Trace, events: Sequence[Event]
) -> ReferenceChecks:
    messages = [event for event in events if isinstance(event, Message)]
    calls = [call.stored.call for call in trace.calls]  # Calls made together with `done` never ran.
    # Text beside a tool call counts too, although the customer never gets it.
    texts = [m.text.lower().replace(",", "") for m in messages if m.side == "agent"]
    unchecked = reference.actions is None and reference.asserts is None
    end, actions = _replayed(domain, trace), reference.actions or ()
    solution = Keyed(repr([(a.side, a.name, a.arguments) for a in actions]), actions)
    return ReferenceChecks(
        db_match=unchecked or not _target(domain, solution, trace.start).diff(end),
        assertions=tuple(asserted(domain, end, a) for a in reference.asserts or ()),
        actions=tuple(any(_matches(a, call) for call in calls) for a in actions),
        communicate=tuple(any(fact.lower() in text for text in texts) for fact in reference.says),
    )


def asserted(domain: Domain, state: State, assertion: Assertion) -> bool:
    try:
        return domain._holds(state, assertion.call) == assertion.value
    except ToolError:
        return False


def _replayed(domain: Domain, trace: Trace) -> State:
    """The reference replays only the tools declared as writes, and so loses what a read wrote."""

    def writes(call: Call) -> bool:
        tool = domain.reachable(call.name)
        return tool is not None and tool.kind == "write"

    changed = [made.stored.call for made in trace.calls if made.effect.state is not made.before]
    if all(map(writes, changed)):
        return trace.end
    state = trace.start
    for made in trace.calls:
        if writes(made.stored.call) and not made.effect.error:
            state = domain.call(state, made.stored.call).state
    return state


@lru_cache(maxsize=512)
def _target(domain: Domain, solution: Keyed[Sequence[Action]], state: State) -> State:
    """The reference ignores errors in the solution, and never syncs while it runs it."""
    for action in solution.value:
        tool = domain.reachable(action.name)
        if tool and tool.kind == "write":
            call = Call(action.name, action.arguments)
            state = domain.call(state, call, [action.side], sync=False).state
    return state


def _matches(action: Action, call: Call) -> bool:
    """Side and success are ignored, and by default only the call's own keys are compared."""
    if action.name != call.name or isinstance(call.arguments, str):
        return False
    keys = call.arguments if action.compare is None else action.compare
    sent, wanted = ({k: a[k] for k in keys if k in a} for a in (call.arguments, action.arguments))
    return sent == wanted
