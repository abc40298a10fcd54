"""Adds to a phone call's log what only became known after its messages had ended."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from duetbench._core.episode.events import Event, Sound, Speech, timed
from duetbench._core.usage import Usage
from duetbench._core.world.tools import Side
from duetbench._voice.agent import Recognition

Span = TypeVar("Span", Speech, Sound)

_TIME_TO_RECOGNISE_MS = 2000


def marked(
    events: Sequence[Event],
    sounds: Sequence[Sound],
    recognitions: Mapping[Side, Sequence[Recognition]],
    unlogged: Mapping[Side, Usage],
    length_ms: int,
) -> tuple[Event, ...]:
    messages = {step: message for step, message, _ in timed(events)}
    speeches = {step: speech for step, _, speech in timed(events)}
    heard = dict(enumerate(sounds))
    for side, made_out in recognitions.items():
        turns = {
            step: replace(speech, recognised="")
            if speech.end_ms + _TIME_TO_RECOGNISE_MS <= length_ms
            else speech
            for step, speech in speeches.items()
            if made_out and messages[step].side == side and speech.end_ms > speech.start_ms
        }
        for one in made_out:
            stray = not _credit(one, turns) and one.text and side == "customer"
            if stray and not _credit(one, heard) and one.span_ms:
                heard[len(heard)] = Sound("noise", *one.span_ms, "background", one.text)
        speeches |= turns

    for sound in sorted(heard.values(), key=lambda sound: sound.start_ms):
        later = (step for step, speech in speeches.items() if speech.end_ms > sound.start_ms)
        step = next(later, max(speeches))
        speeches[step] = replace(speeches[step], sounds=(*speeches[step].sounds, sound))
    for side, usage in unlogged.items():
        if own := [step for step, message in messages.items() if message.side == side]:
            last = messages[own[-1]]
            messages[own[-1]] = replace(last, usage=(last.usage or Usage()) + usage)
    return tuple(
        replace(messages[step], speech=speeches[step]) if step in messages else event
        for step, event in enumerate(events)
    )


def _credit(recognition: Recognition, spans: dict[int, Span]) -> bool:
    """Give the words to the span that they overlap most, if there is one."""
    start, end = recognition.span_ms or (0, 0)
    shared = {key: min(end, s.end_ms) - max(start, s.start_ms) for key, s in spans.items()}
    best = max(shared, key=shared.__getitem__, default=None)
    if best is None or shared[best] <= 0:
        return False
    words = f"{spans[best].recognised or ''} {recognition.text}".strip()
    spans[best] = replace(spans[best], recognised=words)
    return True
