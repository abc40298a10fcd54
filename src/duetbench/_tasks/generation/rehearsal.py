"""A solution played on bare states, which costs far less than an episode does."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from duetbench._core.episode.events import Message, Result
from duetbench._core.episode.task import Assertion, Outcome
from duetbench._core.world.db import ToolError
from duetbench._core.world.domain import Domain
from duetbench._core.world.state import State
from duetbench._core.world.tools import Call
from duetbench._grading.strict import Assessment, expected_state
from duetbench._grading.trace import Replayed, Trace


def play(domain: Domain, trace: Trace, calls: Iterable[Call]) -> Trace:
    state, played = trace.end, list(trace.calls)
    for call in calls:
        effect = domain.call(state, call)
        result = Result("agent", call, effect.text, effect.error)
        played.append(Replayed(len(played), result, state, effect))
        state = effect.state
    return Trace(trace.start, tuple(played))


@dataclass(frozen=True)
class Rehearsal:
    domain: Domain
    outcome: Outcome
    start: State

    @cached_property
    def solved(self) -> Trace:
        return play(self.domain, Trace(self.start, ()), self.outcome.solution)

    @cached_property
    def expected(self) -> State:
        if self.outcome.changes is None:
            return self.solved.end
        return expected_state(self.domain, self.outcome, self.start)

    def without(self, first: int, last: int) -> tuple[State, Sequence[Call]]:
        """The state before step `first` of the solution, and the steps after `last`."""
        return self.solved.calls[first].before, self.outcome.solution[last + 1 :]

    def meets(self, asserts: Iterable[Assertion], state: State, calls: Sequence[Call] = ()) -> bool:
        try:
            return all(self.domain._holds(state, a.call, calls) == a.value for a in asserts)
        except ToolError:
            return False

    def accepts(self, state: State, calls: Sequence[Call] = ()) -> bool:
        """Whether the strict verdict has nothing against the state that these calls lead to."""
        if not self.meets(self.outcome.asserts[:1], state, calls):  # Most often enough, and quick.
            return False
        end = self.domain.after(state, calls)
        changes = self.expected.diff(end, equivalent=True)
        harmless = all(self.domain._excuses(self.start, end, change) for change in changes)
        return harmless and self.meets(self.outcome.asserts[1:], end)

    def objection(self, trace: Trace) -> str | None:
        """The strict verdict's first finding on an agent that does this and says what it must."""
        said = [Message("agent", fact) for fact in self.outcome.says]
        assessment = Against(self.domain, self.outcome, trace, said, "default", {}, self.expected)
        findings = (found for found in assessment.findings if found.kind != "missing_refusal")
        return next((found.detail for found in findings), None)


@dataclass(frozen=True)
class Against(Assessment):
    """An assessment that is spared working out the expected state again."""

    goal: State

    @cached_property
    def expected(self) -> State:
        return self.goal
