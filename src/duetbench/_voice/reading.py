"""A text being read out, sentence by sentence. Whoever drives it fetches each sentence's sound."""

import re
from collections import deque
from collections.abc import Collection

from duetbench._voice.agent import TICK_SAMPLES, Played
from duetbench._voice.audio import SILENCE, Samples, to_ulaw
from duetbench._voice.playback import Playback
from duetbench._voice.speller import aloud, sentences

_SHORTEST_PAUSE = TICK_SAMPLES // 2


class ReadingAloud:
    def __init__(self, text: str, spelt: Collection[str] = ()) -> None:
        self.heard = ""
        """The words that have been played, as they were written."""
        self._spelt = spelt
        self._ahead: deque[str] = deque()
        for sentence in sentences(text):  # One with nothing to say goes with its neighbour.
            if self._ahead and not (_has_words(sentence) and _has_words(self._ahead[-1])):
                self._ahead[-1] += sentence
            else:
                self._ahead.append(sentence)
        self._playing: Playback | None = None

    @property
    def wanted(self) -> str | None:
        """The words whose sound must be supplied before the next tick."""
        if self._playing:
            return None
        said = aloud(self._ahead[0], self._spelt)
        return said if _has_words(said) else "Hmm."

    @property
    def rest(self) -> str:
        """From the start of the sentence that it has reached."""
        return "".join(self._ahead)

    def supply(self, clip: Samples) -> None:
        audio = bytearray(to_ulaw(clip))
        if len(self._ahead) > 1:
            audio += SILENCE * (_SHORTEST_PAUSE + -(len(audio) + _SHORTEST_PAUSE) % TICK_SAMPLES)
        self._playing = Playback(audio, self._ahead[0], complete=True)

    def play(self) -> Played:
        assert self._playing, "a sentence is supplied before it is played"
        played = self._playing.play()
        self.heard += played.words
        if played.ends:
            self._ahead.popleft()
            self._playing = None
        return Played(played.audio, played.words, not self._ahead)

    def cut(self) -> Played:
        begun = len(self._playing.heard) if self._playing else 0
        return Played(ends=True, unsaid=self.rest[begun:].strip())


def _has_words(text: str) -> bool:
    return bool(re.search(r"[^\W_]", text))
