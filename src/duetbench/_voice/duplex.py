"""The turn rule of a phone call: either side may move at any time, and each move has a time.

What a move does, and how a conversation ends, is as in text.
"""

from dataclasses import dataclass, replace

from duetbench._core.episode.episode import Episode
from duetbench._core.episode.events import Message, Move, Speech
from duetbench._core.episode.turns import Turns
from duetbench._core.episode.wording import ON_THE_PHONE
from duetbench._core.errors import InputError
from duetbench._core.world.tools import Side


@dataclass(frozen=True)
class Duplex(Turns):
    def open(self, episode: Episode) -> Episode:
        if episode.task.history:
            raise InputError(f"Task {episode.task.id!r} has a history, which a phone call cannot.")
        views = {
            side: replace(view, prompt=f"{view.prompt}\n\n{ON_THE_PHONE[side]}")
            for side, view in episode.views.items()
        }
        return stamped(super().open(replace(episode, views=views)), 0, Speech(0, 0))

    def take_at(self, episode: Episode, side: Side, move: Move, speech: Speech) -> Episode:
        return stamped(self.take(episode, side, move), len(episode.events), speech)


def stamped(episode: Episode, step: int, speech: Speech) -> Episode:
    events = list(episode.events)
    message = events[step]
    assert isinstance(message, Message)
    events[step] = replace(message, speech=speech)
    return replace(episode, events=tuple(events))
