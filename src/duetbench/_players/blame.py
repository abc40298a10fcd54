"""Whose fault it is when an episode cannot go on. Every way of playing decides that here.

Only the agent's fault is a failure. Any other leaves the episode ungraded, which is called a
setback, and the failed move may be tried again.

    A player raises, or overflows its context   that player's
    A provider is down, filters or refuses      the infrastructure's
    The episode runs out of time                the infrastructure's, unless the agent stalled
                                                and could only start afresh
    A tool crashes                              the task's

So that an agent cannot earn retries, `blame` makes a setback its failure the second time that it
crashes a tool, overflows the customer's context or runs out of time in its own code. A customer
that crashes or falls silent is never the agent's fault, whatever it was told.

The turn rule ends an episode that breaks its rules or limits, and names the side that did so.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from duetbench._core.episode.events import End, Ending, Event, ending
from duetbench._core.usage import Usage
from duetbench._core.world.tools import Side
from duetbench._players.models.chat import ContextOverflow, ModelError, Refused
from duetbench._system.secrets import without_secrets

INTERRUPTED = End("interrupted", "infrastructure", "The run was stopped.")


class PlayerFailed(Exception):
    """Ends the episode as the player's fault, under this label."""

    def __init__(self, reason: Ending, detail: str) -> None:
        super().__init__(detail)
        self.reason: Ending = reason


def end_for(error: BaseException, side: Side) -> End:
    """For an error that was raised while this side's move was being fetched."""
    if isinstance(error, PlayerFailed):
        return End(error.reason, side, without_secrets(str(error)), side)
    if isinstance(error, ContextOverflow):
        return End("context_overflow", side, str(error), side, error.usage)
    if isinstance(error, ModelError):
        return providers_fault(error, side, error.usage)
    return End("crash", side, without_secrets(f"{type(error).__name__}: {error}"), side)


def providers_fault(error: ModelError, side: Side, usage: Usage | None) -> End:
    reason: Ending = "refused" if isinstance(error, Refused | ContextOverflow) else "outage"
    return End(reason, "infrastructure", str(error), side, usage)


def timed_out(seconds: float, slowest: Side, *, starts_afresh: bool) -> End:
    """`starts_afresh` says that the slowest side keeps state, and cannot carry on from a log."""
    detail = f"The episode took more than {seconds:g} s."
    stalled = slowest == "agent" and starts_afresh
    return End("timeout", "agent" if stalled else "infrastructure", detail, slowest)


def setback_of(end: End) -> str:
    """What an ungraded ending is remembered as, such as "customer outage"."""
    return f"{end.side} {end.reason}" if end.side else end.reason


def blame(
    events: Sequence[Event], setbacks: Collection[str], *, agent_is_code: bool = False
) -> tuple[Event, ...]:
    """The log with its final ending, given the setbacks of earlier tries at the same episode."""
    if (end := ending(events)) is None:
        return (*events, INTERRUPTED)
    before = events[:-1]
    crashed = end.reason == "tool_crash" and end.side == "agent"
    flooded = end.reason == "context_overflow" and len(before) > 1 and before[-1].side == "agent"
    stalled = end.reason == "timeout" and end.side == "agent" and agent_is_code
    if not end.gradable and setback_of(end) in setbacks and (crashed or flooded or stalled):
        end = replace(end, fault="agent", detail=f"{end.detail} The agent has done so twice.")
    return (*before, end)
