"""How an agent took turns on a phone call, from the times in its log."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from duetbench._core.episode.events import Event, Sound, sounds, timed
from duetbench._core.world.tools import Side
from duetbench._grading.verdict import Measure

YIELD_WITHIN_MS = 2000
DERAILED_WITHIN_MS = 1000
PROVOKED_WITHIN_MS = 2000


class _Span(NamedTuple):
    start: int
    end: int


def turn_taking(events: Sequence[Event]) -> dict[str, Measure]:
    agent, caller = _speech(events, "agent"), _speech(events, "customer")
    waits = list(_waits(agent, caller))
    answers = [wait for wait in waits if wait is not None]
    overlaps = [span.end - turn.start for turn in caller if (span := _at(agent, turn.start))]
    yields = [overlap for overlap in overlaps if overlap < YIELD_WITHIN_MS]
    measures: dict[str, Measure] = {
        "response_rate": (len(answers), len(waits)),
        "response_seconds": (sum(answers) / 1000, len(answers)),
        "yield_rate": (len(yields), len(overlaps)),
        "yield_seconds": (sum(yields) / 1000, len(yields)),
        "interruptions_per_turn": (sum(bool(_at(caller, s.start)) for s in agent), len(waits)),
    }
    for kind in ("backchannel", "tic", "aside"):
        outcomes = [_ignored(s, agent, caller) for s in sounds(events) if s.kind == kind]
        measures[f"selectivity_{kind}"] = outcomes.count(True), len(outcomes) - outcomes.count(None)
    return measures


def _speech(events: Sequence[Event], side: Side) -> list[_Span]:
    """Stretches of unbroken speech."""
    spans: list[_Span] = []
    for start, end in sorted(
        (speech.start_ms, speech.end_ms)
        for _, message, speech in timed(events)
        if message.side == side and speech.end_ms > speech.start_ms
    ):
        if spans and start <= spans[-1].end:
            spans[-1] = _Span(spans[-1].start, max(end, spans[-1].end))
        else:
            spans.append(_Span(start, end))
    return spans


def _at(spans: Sequence[_Span], moment: int) -> _Span | None:
    return next((span for span in spans if span.start <= moment < span.end), None)


def _next_start(spans: Sequence[_Span], moment: int) -> int | None:
    return next((span.start for span in spans if span.start >= moment), None)


def _waits(agent: Sequence[_Span], caller: Sequence[_Span]) -> Iterator[int | None]:
    """For each turn that ends in quiet: the wait for an answer, or None if the caller gave up."""
    turns = [turn for turn in caller if not _at(agent, turn.end)]
    for turn in turns:
        answer, again = _next_start(agent, turn.end), _next_start(turns, turn.end)
        if answer is not None and (again is None or answer <= again):
            yield answer - turn.end
        elif again is not None:
            yield None


def _ignored(sound: Sound, agent: Sequence[_Span], caller: Sequence[_Span]) -> bool | None:
    """Whether the agent rightly ignored a sound. None if it may have been answering real speech."""
    if talking := _at(agent, sound.start_ms):
        return talking.end - sound.start_ms >= DERAILED_WITHIN_MS
    reply = _next_start(agent, sound.start_ms)
    provoked = reply is not None and reply <= sound.end_ms + PROVOKED_WITHIN_MS
    last = max((span.start for span in agent if span.start < sound.start_ms), default=-1)
    owed = any(
        last < turn.end and turn.start <= sound.end_ms + PROVOKED_WITHIN_MS for turn in caller
    )
    return None if sound.kind == "backchannel" or (owed and provoked) else not provoked
