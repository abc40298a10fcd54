"""One try at a trial: play it, judge it, grade it."""

import asyncio
import hashlib
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import replace

from duetbench._core.episode.episode import Episode
from duetbench._core.episode.events import End, Event, Message, Result, ending
from duetbench._core.episode.task import Task
from duetbench._core.episode.view import Player
from duetbench._core.usage import Usage
from duetbench._core.world.domain import SIDES
from duetbench._core.world.tools import Side
from duetbench._grading.grade import grade, statements_for
from duetbench._grading.record import Record
from duetbench._grading.verdict import Finding, Grade
from duetbench._players.function import FunctionPlayer
from duetbench._players.judge import JudgeResult, judge
from duetbench._players.loop import is_stateful, turns, without_secrets
from duetbench._results.scores.tags import tags_of
from duetbench._runs.match import Match

Noting = Callable[[int, tuple[Event, ...]], Awaitable[None]]
"""Puts events in the journal, given the step of the first."""
Saving = Callable[[Record, Mapping[str, bytes]], None]
"""Stores a record, with the files that belong to it."""


class Attempt:
    """`record` can be taken at any time, so an attempt that is cancelled loses nothing."""

    def __init__(self, match: Match, task: Task, trial: int, earlier: Record | None) -> None:
        self._match, self._task, self._trial = match, task, trial
        self._setbacks = earlier.earlier_endings if earlier else ()
        if earlier and earlier.end and not earlier.end.gradable:
            self._setbacks = tuple(dict.fromkeys([*self._setbacks, _setback(earlier.end)]))
        self._began = time.monotonic()
        # Not drawn in order, so it depends neither on scheduling nor on which tasks were chosen.
        digest = hashlib.sha256(f"{match.seed}\0{task.id}\0{trial}".encode()).digest()
        self._id, self._seed = digest[4:12].hex(), int.from_bytes(digest[:4]) >> 1
        self._episode = Episode.start(match.suite, task, match.rule, self._seed, match.slips)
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
        self._hearing: JudgeResult | None = None
        self._waited, self._clocked = dict.fromkeys(SIDES, 0.0), time.monotonic()

    @property
    def episode(self) -> Episode:
        return self._episode

    @property
    def has_news(self) -> bool:
        return len(self._episode.events) > self._carried or self._hearing is not None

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
        finished = False
        try:
            await self._play(may_spend, note)
            finished = True
        finally:
            if finished or self.has_news:
                save(self.record(), self._files)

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
                        await note(step, episode.events[step:])
                    if episode.awaits and not may_spend():
                        return
        except TimeoutError:
            self._time_out()
        if late := self._late_usage:
            match.reported["agent"] += late
        if match.judge and (statements := self._statements()) and may_spend():
            events = self._episode.events
            self._hearing = await judge(match.judge, match.suite.wording, events, statements)

    def record(self) -> Record:
        match, episode = self._match, self._episode
        if episode.awaits:
            episode = episode.close(End("interrupted", "infrastructure", "The run was stopped."))
        events = (*episode.events[:-1], self._settled(episode.events))
        hearing = self._hearing or JudgeResult(
            problem="The run was stopped before the judge had ruled."
        )
        if match.judge and hearing.problem and self._statements():
            verdicts = unjudged(hearing.problem)
        else:
            verdicts = grade(
                match.suite,
                self._task,
                events,
                match.rule.mode,
                hearing.judgments,
                just_played=True,
            )
        usage = _usage(events[self._carried :], hearing)
        if late := self._late_usage:
            usage["agent"] = usage.get("agent", Usage()) + late
        # Episodes share searches and their cache, so the next to be saved takes the bill.
        if match.suite._searcher and (searches := match.suite._searcher.bill()).requests:
            usage["retrieval"] = searches
        return Record.model_construct(
            id=self._id,
            task_id=self._task.id,
            trial=self._trial,
            seed=self._seed,
            mode=match.rule.mode,
            task=self._task,
            tags=tags_of(self._task, match.suite.domain),
            events=events,
            judgments=hearing.judgments,
            judge_replies=hearing.replies,
            grade=redacted(verdicts),
            earlier_endings=self._setbacks,
            usage=usage,
            seconds=round(time.monotonic() - self._began, 3),
        )

    @property
    def _late_usage(self) -> Usage | None:
        """A remote agent whose own call ended the episode reports it after the last event."""
        return getattr(self._players["agent"], "late_usage", None)

    def _count_reported(self, events: Sequence[Event]) -> None:
        """Our models count their own spending. The budget learns of other players' here."""
        for event in events:
            usage = None if isinstance(event, Result) else event.usage
            if usage and event.side and event.side not in self._match.models:
                self._match.reported[event.side] += usage

    def _worth_noting(self, events: Sequence[Event]) -> bool:
        match = self._match
        if not match.journalled or not (self._episode.awaits or match.judge):  # It is saved next.
            return False
        return any(isinstance(e, Message) and e.side in match.journalled for e in events)

    def _settled(self, events: Sequence[Event]) -> End:
        """The ending, as the agent's failure if the agent has now brought it about twice."""
        *before, end = events
        assert isinstance(end, End)
        if end.reason == "tool_crash":
            end = replace(end, detail=without_secrets(end.detail))
        if end.gradable or _setback(end) not in self._setbacks:
            return end
        crashed = end.reason == "tool_crash" and end.side == "agent"
        flooded = (
            end.reason == "context_overflow" and len(before) > 1 and before[-1].side == "agent"
        )
        own_code = isinstance(self._players["agent"], FunctionPlayer)
        if crashed or flooded or (end.reason == "timeout" and end.side == "agent" and own_code):
            return replace(end, fault="agent", detail=f"{end.detail} The agent has done so twice.")
        return end

    def _clock(self) -> None:
        """Charge the time since the last move to the side that was awaited."""
        since, self._clocked = self._clocked, time.monotonic()
        if side := self._episode.awaits:
            self._waited[side] += self._clocked - since

    def _time_out(self) -> None:
        """It is laid to the side that took most of the time, whoever's turn it is."""
        if self._episode.awaits:
            self._clock()
            side = max(self._players, key=self._waited.__getitem__)
            # Left ungraded, a stateful agent would earn a fresh start by stalling.
            stalled = side == "agent" and is_stateful(self._players[side])
            detail = f"The episode took more than {self._match.timeout:g} s."
            end = End("timeout", "agent" if stalled else "infrastructure", detail, side)
            self._episode = self._episode.close(end)

    def _statements(self) -> Sequence[str]:
        end = self._episode.end
        finished = end is not None and end.fault is None
        return (
            statements_for(self._match.suite, self._task, self._match.rule.mode) if finished else ()
        )


def unjudged(problem: str) -> Grade:
    return Grade(None, findings=(Finding("infrastructure", "judge_failed", None, problem),))


def redacted(verdicts: Grade) -> Grade:
    """Findings about a task can quote an exception from the domain's code."""
    findings = (
        replace(f, detail=without_secrets(f.detail)) if f.party == "task" else f
        for f in verdicts.findings
    )
    return replace(verdicts, findings=tuple(findings))


def _setback(end: End) -> str:
    return f"{end.side} {end.reason}" if end.side else end.reason


def _before_the_setback(events: Sequence[Event]) -> Sequence[Event]:
    """The log without the move that failed. All before it stands: no mistake can be taken back."""
    end = ending(events)
    moves = [(step, e) for step, e in enumerate(events) if isinstance(e, Message)]
    if end and end.reason == "too_many_errors":  # The customer's whole turn.
        return events[: max(step for step, move in moves if move.side == "agent") + 1]
    if end and end.reason in ("tool_crash", "empty_reply", "truncated"):
        return events[: moves[-1][0]]
    return events[:-1]


def _usage(events: Sequence[Event], hearing: JudgeResult) -> dict[str, Usage]:
    usage: defaultdict[str, Usage] = defaultdict(Usage)
    for event in events:
        if not isinstance(event, Result) and event.usage and event.side:
            usage[event.side] += event.usage
    if hearing.usage:
        usage["judge"] += hearing.usage
    return dict(usage)
