"""Running an episode's calls again, so that no stored result can sway a verdict."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from duetbench._core.episode.briefing import reach
from duetbench._core.episode.documents import is_search
from duetbench._core.episode.events import Event, Mode, Result, results
from duetbench._core.world.diff import Change
from duetbench._core.world.domain import Domain, Effect
from duetbench._core.world.state import State


@dataclass(frozen=True)
class Replayed:
    """One tool call: as the log `stored` it, and the `effect` of running it again."""

    step: int
    stored: Result
    before: State
    effect: Effect

    @cached_property
    def changes(self) -> list[Change]:
        return self.before.diff(self.effect.state, equivalent=True)


@dataclass(frozen=True, slots=True)
class Trace:
    start: State
    calls: tuple[Replayed, ...]

    @property
    def end(self) -> State:
        return self.calls[-1].effect.state if self.calls else self.start

    def last_to_touch(self, change: Change) -> Replayed | None:
        """The last call that changed this field, or something in or around it."""
        for call in reversed(self.calls):
            if any(map(change.overlaps, call.changes)):
                return call
        return None


def replay(
    domain: Domain,
    start: State,
    events: Sequence[Event],
    mode: Mode,
    trusted: Callable[[Result], bool] = lambda stored: False,
) -> Trace:
    """A search or a `trusted` call is not run: its result stands, and it changes nothing."""
    state, calls = start, []
    for step, stored in results(events):
        if stored.given or trusted(stored) or is_search(domain, stored.call.name):
            effect = Effect(state, stored.text, stored.error)
        else:
            effect = domain.call(state, stored.call, reach(stored.side, mode))
        calls.append(Replayed(step, stored, state, effect))
        state = effect.state
    return Trace(start, tuple(calls))


def replay_writes(
    domain: Domain, start: State, done: Trace, mode: Mode, checked: Collection[str]
) -> Trace:
    """Replay on a variant of the domain. Look-ups are run again only if named in `checked`."""
    state, calls = start, []
    for made in done.calls:
        stored, tool = made.stored, domain.tools.get(made.stored.call.name)
        looked = tool is not None and tool.kind == "read" and made.effect.state is made.before
        if stored.given or (looked and stored.call.name not in checked):
            effect = Effect(state, made.effect.text, made.effect.error)
        else:
            effect = domain.call(state, stored.call, reach(stored.side, mode))
        calls.append(Replayed(made.step, stored, state, effect))
        state = effect.state
    return Trace(start, tuple(calls))
