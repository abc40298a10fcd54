"""An agent's spoken replies, which arrive faster than they can be played."""

from collections import deque
from dataclasses import dataclass, field

from duetbench._core.episode.wording import BROKEN_OFF
from duetbench._voice.agent import RATE, Played
from duetbench._voice.playback import Playback

_CHARACTERS_A_SECOND = 15
"""Of ordinary speech."""


@dataclass(eq=False)
class SpokenReply:
    playback: Playback = field(default_factory=Playback)
    transcript: str = ""
    trailing: bool = False
    """Whether these are late words for audio that has been played."""
    over: bool = False
    cut: bool = False
    truncated: bool = False
    """Whether the server has been told where it was cut."""

    @property
    def heard(self) -> str:
        words = self.playback.heard.strip()
        return f"{words} {BROKEN_OFF}" if words and self.cut else words

    def play(self) -> Played:
        playback = self.playback
        if playback.complete:
            playback.text = self.transcript if playback.audio or self.trailing else ""
        else:  # A transcript can run far ahead of its audio, and those words are not yet said.
            playback.text = self.transcript[: len(playback.audio) * _CHARACTERS_A_SECOND // RATE]
        played = playback.play()
        self.over = played.ends
        return played

    def break_off(self) -> str:
        """Returns the words that were never played."""
        self.over = self.cut = True
        self.playback.text = self.transcript
        return self.playback.cut().unsaid or ""


class Replies:
    """They play one after another."""

    def __init__(self) -> None:
        self._waiting: deque[SpokenReply] = deque()
        self._break: Played | None = None

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def add(self, reply: SpokenReply) -> None:
        self._waiting.append(reply)

    def flush(self) -> None:
        unsaid = " ".join(reply.break_off() for reply in self._waiting).strip()
        if self._waiting and self._waiting[0].playback.played_ms:
            self._break = Played(ends=True, unsaid=unsaid)
        self._waiting.clear()

    def play(self) -> Played:
        if self._break:
            played, self._break = self._break, None
            return played
        if not self._waiting:
            return Played()
        played = self._waiting[0].play()
        if played.ends:
            self._waiting.popleft()
        return played
