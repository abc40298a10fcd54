"""What a phone call needs from speech models, whether they run here or behind an endpoint."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from duetbench._players.models import Outage
from duetbench._system.atomic import replacing
from duetbench._system.environment import cache_folder
from duetbench._voice.agent import RATE
from duetbench._voice.audio import Samples, band_passed, read_wav
from duetbench._voice.line import SPEECH_LEVEL
from duetbench._voice.noises import levelled

Detector = Callable[[Samples], Awaitable[int]]
"""Takes each tick of one phone call in turn, and says how many milliseconds of it are speech."""

_AUDIBLE = 0.02
"""Sound below this share of a clip's peak counts as silence."""
_MARGIN = RATE * 30 // 1000
_HALF_PAUSE = RATE * 150 // 1000


class Recogniser(Protocol):
    async def recognise(self, audio: Samples, vocabulary: str) -> str:
        """The words in up to 30 s of the line. `vocabulary` holds terms to expect."""

    async def close(self) -> None: ...


class Synthesiser(Protocol):
    def source(self, voice: str) -> str:
        """A cache key, which changes whenever the same words would sound different."""

    async def synthesise(self, words: str, voice: str) -> bytes:
        """A WAV file."""

    async def close(self) -> None: ...


@dataclass(frozen=True)
class Voice:
    """One speaker. Each sentence is synthesised once, and then read from the cache folder."""

    synthesiser: Synthesiser
    name: str
    pace: float = 1.0
    """Changes speed and pitch together."""

    async def __call__(self, words: str) -> Samples:
        """The words on the line: in its band, at its level, without silence at either end."""
        key = f"{self.synthesiser.source(self.name)}\0{words}".encode(errors="replace")
        file = cache_folder() / "voice/sentences" / f"{hashlib.sha256(key).hexdigest()[:32]}.wav"
        with suppress(OSError, ValueError):
            return await asyncio.to_thread(lambda: self._on_the_line(file.read_bytes()))
        wav = await self.synthesiser.synthesise(words, self.name)
        try:
            clip = await asyncio.to_thread(self._on_the_line, wav)
        except ValueError as error:
            raise Outage(f"The synthesised speech cannot be used: {error}.") from None
        await asyncio.to_thread(_keep, file, wav)
        return clip

    def _on_the_line(self, wav: bytes) -> Samples:
        samples, rate = read_wav(wav)
        clip = band_passed(samples, round(rate * self.pace / 50) * 50)
        loud = np.flatnonzero(np.abs(clip) > _AUDIBLE * np.abs(clip).max(initial=0))
        if not len(loud):
            raise ValueError("it is silent")
        # Some voices rest so long at a comma that it would pass for the end of their turn.
        phrases = np.split(loud, np.flatnonzero(np.diff(loud) > 2 * _HALF_PAUSE) + 1)
        kept = np.zeros(len(clip), bool)
        for phrase in phrases:
            kept[max(phrase[0] - _HALF_PAUSE, 0) : phrase[-1] + _HALF_PAUSE] = True
        kept[: max(loud[0] - _MARGIN, 0)] = kept[loud[-1] + _MARGIN :] = False
        return levelled(clip[kept], SPEECH_LEVEL)


def _keep(file: Path, wav: bytes) -> None:
    with suppress(OSError), replacing(file) as stored:  # The cache is optional.
        stored.write(wav)
