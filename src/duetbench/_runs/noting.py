"""What an attempt puts in the journal, so that a kill loses no paid reply and erases no write."""

import time
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass

from duetbench._core.episode.episode import Episode
from duetbench._core.episode.events import Event, Result
from duetbench._core.world.tools import Side
from duetbench._players.echoes import clean_events

Noting = Callable[[int, tuple[Event, ...]], Awaitable[None] | None]
"""Sends events to the journal, given the step of the first. Their arrival may be awaited."""


@dataclass
class Notes:
    sides: Collection[Side]
    """Whose moves are worth a note."""
    judged: bool
    send: Noting | None = None
    step: int = 0
    """How much of the log has been noted or saved."""
    mid_move: tuple[Episode, Sequence[Result]] | None = None
    """While a message's calls run, the episode with that message and the results so far."""
    calls_began: float = 0.0
    """When the first of them began."""

    def after_move(self, episode: Episode) -> Awaitable[None] | None:
        self.mid_move = None
        if not self.sides:
            return None
        news = episode.events[self.step :]
        if not (episode.awaits or self.judged or any(isinstance(e, Result) for e in news)):
            return None  # It is about to be saved whole.
        return (
            self._note(news, episode) if any(event.side in self.sides for event in news) else None
        )

    def between_calls(self, episode: Episode, answers: Sequence[Result]) -> None:
        """The next call may hang or kill the process."""
        self.mid_move = episode, answers
        if not answers:
            self.calls_began = time.monotonic()
            return
        tool = episode.suite.domain.tools.get((last := answers[-1]).call.name)
        if last.side in self.sides and not last.error and not (tool and tool.kind == "read"):
            known = max(self.step - len(episode.events), 0)
            self._note((*episode.events[self.step :], *answers[known:]), episode)

    def _note(self, news: tuple[Event, ...], episode: Episode) -> Awaitable[None] | None:
        step, self.step = self.step, self.step + len(news)
        return self.send(step, clean_events(news, episode)) if self.send else None
