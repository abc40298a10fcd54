"""The way from the caller's mouth to the agent: the room, the codec and the network."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from duetbench._core.episode.events import Sound
from duetbench._voice import noises
from duetbench._voice.agent import RATE, TICK_MS, TICK_SAMPLES
from duetbench._voice.audio import SILENCE, Samples, band_passed, to_ulaw
from duetbench._voice.settings import VoiceSettings

SPEECH_LEVEL = 3000.0
"""The RMS of every sentence on the line, which noise levels are set against."""
PACKET = 160
"""Samples in 20 ms."""
_RECOVERY = 0.2
"""The chance that the packet after a lost one arrives, so that a dropout averages 100 ms."""
_BURST_SNR_DB = (-5, 10)
_DRIFT_SECONDS = 20
_MUFFLED_BAND = (300, 1500)
_MUFFLED_SAMPLES = RATE // 2


@dataclass(frozen=True)
class Recordings:
    """The user's own noises by name, in the telephone band with an RMS of 1."""

    backgrounds: Mapping[str, Samples] = field(default_factory=dict)
    bursts: Mapping[str, Samples] = field(default_factory=dict)


class Line:
    """Each effect has its own random source, so switching one off does not change the others."""

    def __init__(
        self, settings: VoiceSettings, seed: int, recordings: Recordings | None = None
    ) -> None:
        self.sounds: list[Sound] = []
        """The bursts so far."""
        self._settings, self._recordings = settings, recordings or Recordings()
        room, self._bursts, self._muffling, self._network = (
            np.random.default_rng([seed, effect]) for effect in range(4)
        )
        self._place = ("indoor", "outdoor")[room.integers(2)]
        self._drift = room.uniform(0, 2 * math.pi)
        self._background: Samples | None = None
        if own := list(self._recordings.backgrounds.values()):
            self._background = own[room.integers(len(own))]
        elif settings.snr_db is not None:
            self._background = noises.background(self._place, room)
        self._offset = int(room.integers(1 << 30))
        self._burst: Samples = np.zeros(0, np.float32)
        self._losing = False
        self._now_ms = 0

    def muffled(self, sentence: Samples) -> Samples:
        """Now and then, the caller turns away from the phone for half a second."""
        if self._muffling.random() >= self._settings.muffling:
            return sentence
        start = int(self._muffling.integers(max(len(sentence) - _MUFFLED_SAMPLES, 0) + 1))
        part = sentence[start : start + _MUFFLED_SAMPLES]
        fade = np.minimum(4 * np.hanning(len(part)), 1)
        result = sentence.copy()
        result[start : start + len(part)] += fade * (band_passed(part, RATE, _MUFFLED_BAND) - part)
        return result

    def carry(self, voice: Samples) -> bytes:
        """One tick. `voice` is what the caller utters in it, and may be shorter or empty."""
        mix = self._room()
        mix[: len(voice)] += voice
        self._now_ms += TICK_MS
        return self._with_losses(to_ulaw(mix))

    def _room(self) -> Samples:
        settings, mix = self._settings, np.zeros(TICK_SAMPLES, np.float32)
        if self._background is not None and settings.snr_db is not None:
            start = (self._offset + self._now_ms * RATE // 1000) % len(self._background)
            turn = self._drift + 2 * math.pi * self._now_ms / 1000 / _DRIFT_SECONDS
            level = _level(settings.snr_db + settings.snr_drift_db * math.sin(turn))
            mix += level * self._background.take(np.arange(start, start + len(mix)), mode="wrap")
        if self._bursts.random() < settings.bursts_per_minute * TICK_MS / 60_000:
            self._start_burst()
        now, self._burst = self._burst[:TICK_SAMPLES], self._burst[TICK_SAMPLES:]
        mix[: len(now)] += now
        return mix

    def _start_burst(self) -> None:
        if len(self._burst):
            return
        dice, own = self._bursts, self._recordings.bursts
        names = list(own or noises.BURSTS[self._place])
        name = names[dice.integers(len(names))]
        clip = own[name] if own else noises.noise(name, dice)
        self._burst = clip * np.float32(_level(dice.uniform(*_BURST_SNR_DB)))
        end = self._now_ms + len(clip) * 1000 // RATE
        self.sounds.append(Sound("noise", self._now_ms, end, name))

    def _with_losses(self, audio: bytes) -> bytes:
        """A two-state Markov chain, which in the long run loses the share that is set."""
        if not (loss := self._settings.packet_loss):
            return audio
        onset, packets = _RECOVERY * loss / (1 - loss), []
        for number, roll in enumerate(self._network.random(len(audio) // PACKET).tolist()):
            self._losing = roll >= _RECOVERY if self._losing else roll < onset
            packet = audio[number * PACKET : (number + 1) * PACKET]
            packets.append(SILENCE * PACKET if self._losing else packet)
        return b"".join(packets)


def _level(snr_db: float) -> float:
    return SPEECH_LEVEL * math.pow(10, -snr_db / 20)
