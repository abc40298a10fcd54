"""Speech that waits to be played, and how much of it has been heard."""

from dataclasses import dataclass, field

from duetbench._voice.agent import RATE, TICK_SAMPLES, Played


@dataclass
class Playback:
    """One reply. Audio and transcript may arrive in pieces, in any order, while it plays.

    Whole words are released in proportion to the audio that has been played.
    """

    audio: bytearray = field(default_factory=bytearray)
    """All of it so far, played or not. Add to it with `+=`."""
    text: str = ""
    """The transcript so far, played or not."""
    complete: bool = False
    """Set this once nothing more will arrive."""
    _samples: int = 0
    _characters: int = 0

    @property
    def played_ms(self) -> int:
        """How much has been played. A server needs this to know where a reply was cut off."""
        return self._samples * 1000 // RATE

    @property
    def heard(self) -> str:
        return self.text[: self._characters]

    def play(self) -> Played:
        """The next tick of it."""
        audio = bytes(self.audio[self._samples : self._samples + TICK_SAMPLES])
        self._samples += len(audio)
        ends = self.complete and self._samples == len(self.audio)
        reached = len(self.text)
        if not ends:
            share = self._samples / len(self.audio) if self.audio else 0
            reached = self.text.rfind(" ", 0, int(reached * share) + 1)
        start, self._characters = self._characters, max(self._characters, reached)
        return Played(audio, self.text[start : self._characters], ends)

    def cut(self) -> Played:
        """Break off here. The rest is never played."""
        return Played(ends=True, unsaid=self.text[self._characters :].strip())
