"""One try at a trial: play it, judge it, grade it."""

import asyncio
import hashlib
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import replace

from duetbench._core.episode.episode import Episode
from duetbench._core.episode.events import End, Event, Message, Result, ending
from duetbench._core.episode.task import Task
from duetbench._core.episode.view import Player
from duetbench._core.usage import Usage
from duetbench._core.world.domain import SIDES
from duetbench._core.world.tools import Side
from duetbench._grading.record import Record
from duetbench._players.blame import blame, setback_of, timed_out
from duetbench._players.echoes import clean_events
from duetbench._players.function import FunctionPlayer
from duetbench._players.loop import is_stateful, turns
from duetbench._runs.finish import finish, graded, record_of
from duetbench._runs.match import Match

Noting = Callable[[int, tuple[Event, ...]], Awaitable[None]]
"""Puts events in the journal, given the step of the first."""
Saving = Callable[[Record, Mapping[str, bytes]], None]
"""Stores a record, with the files that belong to it."""


class Attempt:
    """`record` can be taken at any time, so an attempt that is cancelled loses nothing."""

    def __init__(self, match: Match, task: Task, trial: int, earlier: Record | None) -> None:
        self._match, self._trial = match, trial
        self._setbacks = earlier.earlier_endings if earlier else ()
        if earlier and earlier.end and not earlier.end.gradable:
            self._setbacks = tuple(dict.fromkeys([*self._setbacks, setback_of(earlier.end)]))
        self._began = time.monotonic()
        # The id and the seed are hashed, so that they do not depend on which other trials run.
        digest = hashlib.sha256(f"{match.seed}\0{task.id}\0{trial}".encode()).digest()
        self._id, seed = digest[4:12].hex(), int.from_bytes(digest[:4]) >> 1
        self._episode = Episode.start(match.suite, task, match.rule, seed, match.slips)
        self._players: dict[Side, Player] = {"agent": match.agent(task)}
        if match.customer:
            self._players["customer"] = match.customer(task)
        self._files: dict[str, bytes] = {}
        if earlier and earlier.end:
            if earlier.end.gradable:  # Only the judge was missing.
                self._episode = replace(self._episode, events=earlier.events, awaits=None)
            # A stateful player has forgotten the earlier attempt, so it cannot carry that on.
            elif not match.medium and not any(map(is_stateful, self._players.values())):
                self._episode = self._episode.replay(_before_the_setback(earlier.events))
        self._carried = len(self._episode.events)
        self._waited, self._clocked = dict.fromkeys(SIDES, 0.0), time.monotonic()

    @property
    def episode(self) -> Episode:
        return self._episode

    @property
    def has_news(self) -> bool:
        return len(self._episode.events) > self._carried

    def adopt(self, events: tuple[Event, ...], failure: str | None = None) -> None:
        """Take over what another process played, in order to save it."""
        events = (*self._episode.events, *events)
        if failure and not ending(events):
            events = (*events, End("outage", "infrastructure", failure))
        awaits = None if ending(events) else self._episode.awaits
        self._episode = replace(self._episode, events=events, awaits=awaits)

    async def play(
        self, may_spend: Callable[[], bool], save: Saving, note: Noting | None = None
    ) -> None:
        """Play and save it, also when it is cut short."""
        match, record = self._match, None
        try:
            await self._play(may_spend, note)
            if may_spend():
                record = await finish(self._ungraded(), match.suite, match.judge, just_played=True)
        except BaseException:
            if self.has_news:
                save(self.record(), self._files)
            raise
        save(self._stamped(record) if record else self.record(), self._files)

    async def _play(self, may_spend: Callable[[], bool], note: Noting | None) -> None:
        match, noted = self._match, self._carried
        if match.medium and self._episode.awaits:
            moves = match.medium(self._episode, self._players, self._files)
        else:
            moves = turns(self._episode, self._players)
        try:
            async with asyncio.timeout(match.timeout), aclosing(moves):
                async for episode in moves:
                    self._clock()
                    self._count_reported(episode.events[len(self._episode.events) :])
                    self._episode = episode
                    if note and self._worth_noting(episode.events[noted:]):
                        step, noted = noted, len(episode.events)
                        await note(step, clean_events(episode.events[step:], episode))
                    if episode.awaits and not may_spend():
                        return
        except TimeoutError:
            self._time_out()
        if late := self._late_usage:
            match.reported["agent"] += late

    def record(self) -> Record:
        """As the attempt stands, without waiting for the judge."""
        unjudged = "The run was stopped before the judge had ruled." if self._match.judge else None
        record = graded(self._ungraded(), self._match.suite, just_played=True, unjudged=unjudged)
        return self._stamped(record)

    def _ungraded(self) -> Record:
        is_code = isinstance(self._players["agent"], FunctionPlayer)
        events = blame(self._episode.events, self._setbacks, agent_is_code=is_code)
        usage: defaultdict[str, Usage] = defaultdict(Usage)
        for side, used in _usages(events[self._carried :]):
            usage[side] += used
        if late := self._late_usage:
            usage["agent"] += late
        return record_of(
            self._episode,
            id=self._id,
            trial=self._trial,
            events=events,
            earlier_endings=self._setbacks,
            usage=dict(usage),
        )

    def _stamped(self, record: Record) -> Record:
        """With the time that it took, and the cost of searches."""
        usage, searcher = dict(record.usage), self._match.suite._searcher
        # Episodes share searches and their cache, so the next to be saved takes the bill.
        if searcher and (searches := searcher.bill()).requests:
            usage["retrieval"] = searches
        return record.with_changes(usage=usage, seconds=round(time.monotonic() - self._began, 3))

    @property
    def _late_usage(self) -> Usage | None:
        """A remote agent whose own call ended the episode reports it after the last event."""
        return getattr(self._players["agent"], "late_usage", None)

    def _count_reported(self, events: Sequence[Event]) -> None:
        """Our models count their own spending. The budget learns of other players' here."""
        for side, usage in _usages(events):
            if side not in self._match.models:
                self._match.reported[side] += usage

    def _worth_noting(self, events: Sequence[Event]) -> bool:
        match = self._match
        # An episode that is over and needs no judge is about to be saved whole.
        if not match.journalled or not (self._episode.awaits or match.judge):
            return False
        return any(isinstance(e, Message) and e.side in match.journalled for e in events)

    def _clock(self) -> None:
        """Charge the time since the last move to the side that was awaited."""
        since, self._clocked = self._clocked, time.monotonic()
        if side := self._episode.awaits:
            self._waited[side] += self._clocked - since

    def _time_out(self) -> None:
        """A time-out is charged to the side that took most of the time, whoever's turn it is."""
        if self._episode.awaits:
            self._clock()
            side = max(self._players, key=self._waited.__getitem__)
            afresh = is_stateful(self._players[side])
            end = timed_out(self._match.timeout or 0, side, starts_afresh=afresh)
            self._episode = self._episode.close(end)


def _before_the_setback(events: Sequence[Event]) -> Sequence[Event]:
    """The log without the move that failed. All before it stands: no mistake can be taken back."""
    end = ending(events)
    moves = [(step, e) for step, e in enumerate(events) if isinstance(e, Message)]
    if end and end.reason == "too_many_errors":  # The customer's whole turn.
        return events[: max(step for step, move in moves if move.side == "agent") + 1]
    if end and end.reason in ("tool_crash", "empty_reply", "truncated"):
        return events[: moves[-1][0]]
    return events[:-1]


def _usages(events: Sequence[Event]) -> Iterator[tuple[Side, Usage]]:
    for event in events:
        if not isinstance(event, Result) and event.usage and event.side:
            yield event.side, event.usage
