"""How much faster than real time the tick loop runs, without speech models.

    python benchmarks/voice.py [--calls N] [--seconds S]

Calls use the `regular` preset. Noise stands in for speech, and the agent answers on a timer. All
else is real: the caller's rules, every line effect, the cache, the log, grading and the recording.
"""

import argparse
import asyncio
import os
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import numpy as np

from duetbench import Episode, Move, View
from duetbench._core.episode.view import Player
from duetbench._core.world.tools import Side
from duetbench._domains.catalog import suite_of
from duetbench._grading.grade import grade
from duetbench._voice.agent import Incoming, Outgoing
from duetbench._voice.audio import Samples, to_ulaw, write_wav
from duetbench._voice.duplex import Duplex
from duetbench._voice.phone import Native, Phone
from duetbench._voice.playback import Playback
from duetbench._voice.settings import read_settings
from duetbench._voice.whisper import Silero

TARGET = 100
PIPER_RATE = 22_050
REPLY = "I have looked at your line. Please check the network status and read me what it says."


def hiss(seconds: float, rate: int) -> Samples:
    return np.random.default_rng(0).normal(0, 3000, int(seconds * rate)).astype(np.float32)


class NoModels:
    def source(self, voice: str) -> str:
        return voice

    async def synthesise(self, words: str, voice: str) -> bytes:
        return write_wav(PIPER_RATE, hiss(len(words) / 15, PIPER_RATE))

    async def recognise(self, audio: Samples, vocabulary: str) -> str:
        raise AssertionError("a voice agent does its own hearing")

    async def close(self) -> None: ...


class OnATimer:
    paced = False

    def __init__(self) -> None:
        self._audio, self._reply = to_ulaw(hiss(5, 8000)), Playback()

    async def tick(self, incoming: Incoming) -> Outgoing:
        if incoming.now_ms % 13_000 == 0:
            self._reply = Playback(bytearray(self._audio), REPLY, complete=True)
        return Outgoing(self._reply.play())


@asynccontextmanager
async def dial(view: View) -> AsyncIterator[OnATimer]:
    yield OnATimer()


async def caller(view: View) -> Move:
    """Each turn has a new sentence, so that not all come from the cache."""
    return Move(f"My number is 555-010-{view.seed:02}{len(view.events):02}. I have no signal.")


async def measure(calls: int, seconds: int) -> float:
    suite = suite_of("telecom", "builtin", None, None)
    settings = read_settings("regular", {"max_seconds": seconds})
    phone = Phone(settings, NoModels(), NoModels(), Silero)
    players: dict[Side, Player] = {"agent": Native(dial), "customer": caller}
    tasks, played = suite.select()[:calls], 0.0
    began = time.process_time()
    for seed, task in enumerate(tasks):
        files: dict[str, bytes] = {}
        start = Episode.start(suite, task, Duplex(max_steps=10_000), seed)
        episodes = [episode async for episode in phone(start, players, files)]
        grade(suite, task, episodes[-1].events)
        played += len(files[".wav"]) / 32_000
    spent = time.process_time() - began
    print(f"{played:.0f} s of calls in {spent:.2f} s of CPU: {played / spent:.0f} times real time")
    return played / spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=10)
    parser.add_argument("--seconds", type=int, default=300)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as cache:
        os.environ["DUETBENCH_CACHE"] = cache
        speed = asyncio.run(measure(options.calls, options.seconds))
    raise SystemExit(f"The target is {TARGET} times." if speed < TARGET else 0)


if __name__ == "__main__":
    main()
