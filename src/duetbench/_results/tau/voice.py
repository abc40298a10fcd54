"""The ticks of a tau2-bench voice call, as messages with their times."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from duetbench._core.episode.events import STOP_TOKENS, Sound, Speech
from duetbench._core.episode.wording import NO_WORDS
from duetbench._results.tau.schema import Chunk, TauMessage, Tick

Timed = tuple[TauMessage, Speech | None]

_BACKCHANNEL = re.compile(r"(?i)\W*(?:uh-huh|mm-hmm)\W*")


@dataclass
class _Utterance:
    message: TauMessage
    start_ms: int
    end_ms: int
    ids: set[str] = field(default_factory=set)
    backchannel: bool = False
    results: Sequence[TauMessage] = ()


def spoken(ticks: Sequence[Tick]) -> Iterator[Timed]:
    """In the order in which they end, as our own calls are logged."""
    utterances, sounds = _utterances(ticks), _out_of_turn(ticks)
    turns = []
    for one in sorted(utterances, key=lambda one: one.end_ms):
        words = (one.message.content or "").strip()
        if one.message.role == "user" and (one.backchannel or _BACKCHANNEL.fullmatch(words)):
            sounds.append(Sound("backchannel", one.start_ms, one.end_ms, words))
        elif words or one.message.tool_calls or one.end_ms > one.start_ms:
            turns.append(one)
    sounds.sort(key=lambda sound: sound.start_ms)
    for one in turns:
        begun = [sound for sound in sounds if sound.start_ms < one.end_ms or one is turns[-1]]
        del sounds[: len(begun)]
        message = one.message
        if not (message.tool_calls or (message.content or "").strip()):
            message.content = NO_WORDS
        yield message, Speech(one.start_ms, one.end_ms, sounds=tuple(begun))
        yield from ((part, None) for r in one.results for part in r.tool_messages or [r])


def _clocked(ticks: Sequence[Tick]) -> Iterator[tuple[Tick, int, int]]:
    """Each tick's start and end. A file may leave out those in which nothing happened."""
    seconds = next(filter(None, (tick.tick_duration_seconds for tick in ticks)), 0.2)
    length = round(seconds * 1000)
    for place, tick in enumerate(ticks):
        number = place if tick.tick_id is None else tick.tick_id
        yield tick, number * length, (number + 1) * length


def _utterances(ticks: Sequence[Tick]) -> list[_Utterance]:
    found: list[_Utterance] = []
    current: dict[str, _Utterance] = {}
    for tick, start, end in _clocked(ticks):
        for role, chunk, calls, results in (
            ("user", tick.user_chunk, tick.user_tool_calls, tick.user_tool_results),
            ("assistant", tick.agent_chunk, tick.agent_tool_calls, tick.agent_tool_results),
        ):
            if chunk and chunk.tool_calls is None and (chunk.contains_speech or chunk.content):
                if not (role in current and _continues(current[role], chunk, start)):
                    current[role] = _Utterance(
                        chunk.model_copy(update={"content": ""}), start, start
                    )
                    found.append(current[role])
                _extend(current[role], chunk, end)
            if calls:
                message = TauMessage.model_validate({"role": role, "tool_calls": calls})
                found.append(_Utterance(message, start, start, results=results))
    return found


def _continues(utterance: _Utterance, chunk: Chunk, start: int) -> bool:
    if chunk.utterance_ids:
        return not utterance.ids.isdisjoint(chunk.utterance_ids)
    return not chunk.content and utterance.end_ms == start


def _extend(utterance: _Utterance, chunk: Chunk, end: int) -> None:
    words, action = chunk.content or "", chunk.turn_taking_action
    utterance.message.content = (utterance.message.content or "") + words
    utterance.ids.update(chunk.utterance_ids or ())
    utterance.backchannel |= bool(action and action.action == "backchannel")
    greeting = utterance.start_ms == 0 and chunk.role == "assistant" and not chunk.utterance_ids
    if chunk.contains_speech and not (greeting or any(token in words for token in STOP_TOKENS)):
        utterance.end_ms = end


def _out_of_turn(ticks: Sequence[Tick]) -> list[Sound]:
    sounds: list[Sound] = []
    for tick, start, end in _clocked(ticks):
        chunk = tick.user_chunk
        insert = chunk.source_effects.speech_insert if chunk and chunk.source_effects else None
        if not (chunk and insert) or chunk.contains_speech:
            continue
        if sounds and (sounds[-1].end_ms, sounds[-1].label) == (start, insert.text):
            sounds[-1] = replace(sounds[-1], end_ms=end)
        else:
            tic = insert.type == "vocal_tic"
            sounds.append(Sound("tic" if tic else "aside", start, end, insert.text))
    return sounds
