"""Stand-ins for speech models, and agents and callers that keep to a timetable."""

from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import groupby
from uuid import uuid4

import numpy as np

from duetbench import Call, Episode, Message, Move, Suite
from duetbench._core.episode.events import timed
from duetbench._players.models import Misconfigured
from duetbench._players.models.files import LOCAL, model_file
from duetbench._voice.agent import RATE, TICK_MS, TICK_SAMPLES, Outgoing, Played
from duetbench._voice.audio import rms, to_ulaw, write_wav
from duetbench._voice.duplex import Duplex
from duetbench._voice.phone import Native, Phone
from duetbench._voice.playback import Playback
from duetbench._voice.settings import VoiceSettings
from tests.support import library
from tests.support.outside import need

STOP = "###STOP###"
QUESTION = "Is it on or off now?"
"""Six ticks, after which a caller may cut in."""


def need_speech_models():
    need(find_spec("piper") and find_spec("faster_whisper"), "the voice extra is not installed")
    try:
        model = VoiceSettings().recognition.removeprefix(LOCAL)
        model_file(model, "config.json", advice="leave this test out")
    except Misconfigured as problem:
        need(False, str(problem))


def tone(hertz, milliseconds, rate=RATE, level=3000):
    time = np.arange(milliseconds * rate // 1000) / rate
    return (level * np.sqrt(2) * np.sin(2 * np.pi * hertz * time)).astype(np.float32)


class Tones:
    """A synthesiser and a recogniser. A sentence has its own pitch, and a word lasts a tick."""

    def __init__(self, mishear=lambda words: words):
        self.said, self.mishear, self._name = [], mishear, uuid4().hex

    def source(self, voice):
        return self._name

    async def synthesise(self, words, voice):
        self.said.append(words)
        return write_wav(RATE, tone(590 + 10 * len(self.said), TICK_MS * len(words.split())))

    async def recognise(self, audio, vocabulary):
        ticks = np.resize(audio, (-(-len(audio) // TICK_SAMPLES), TICK_SAMPLES))
        peaks = [np.abs(np.fft.rfft(tick)).argmax() * 5 for tick in ticks if rms(tick) > 1200]
        numbers = [(peak - 600) // 10 for peak, _ in groupby(peaks) if peak % 10 == 0]
        return self.mishear(" ".join(self.said[n] for n in numbers if 0 <= n < len(self.said)))

    async def close(self):
        pass


async def loudness(tick):
    return TICK_MS if rms(tick) > 1200 else 0


def words(count, word="la"):
    """A sentence that lasts `count` ticks."""
    return " ".join([word] * count) + "."


class Says:
    """A player that makes these moves in turn, and then hangs up."""

    def __init__(self, *moves):
        self.moves, self.views = list(moves), []

    async def __call__(self, view):
        self.views.append(view)
        move = self.moves.pop(0) if self.moves else STOP
        if isinstance(move, Exception):
            raise move
        if isinstance(move, Move):
            return move
        return Move(calls=[move]) if isinstance(move, Call) else Move(move)

    def heard(self, move=-1):
        events = self.views[move].events
        return [e.text for e in events if isinstance(e, Message) and e.side != self.views[0].side]


class Timetable:
    """A voice agent. At each time it starts a text, returns an `Outgoing`, or raises."""

    paced = False

    def __init__(self, plan=(), stops_at=None):
        self.plan, self.stops_at = dict(plan), stops_at
        self.got, self.closed, self._playing = [], False, None

    @property
    def seated(self):
        @asynccontextmanager
        async def dial(view):
            self.view = view
            try:
                yield self
            finally:
                self.closed = True

        return Native(dial)

    async def tick(self, incoming):
        self.got.append(incoming)
        step = self.plan.get(incoming.now_ms)
        if isinstance(step, Exception):
            raise step
        if isinstance(step, Outgoing):
            return step
        if step:
            audio = to_ulaw(tone(440, TICK_MS * len(step.split())))
            self._playing = Playback(bytearray(audio), step, complete=True)
        played = Played()
        if self._playing:
            cut = incoming.now_ms == self.stops_at
            played = self._playing.cut() if cut else self._playing.play()
            self._playing = None if played.ends else self._playing
        return Outgoing(played)


@dataclass
class Held:
    episode: Episode
    wav: bytes
    tones: Tones

    @property
    def events(self):
        return self.episode.events

    def speech(self, side):
        """What a side said aloud."""
        return [
            (speech.start_ms, speech.end_ms, message.text)
            for _, message, speech in timed(self.events)
            if message.side == side and speech.end_ms > speech.start_ms
        ]

    def times(self, side):
        return [(start, end) for start, end, _ in self.speech(side)]


async def hold(agent, caller, *, suite=None, task=None, tones=None, seed=0, **settings):
    """A whole call, by default about a library fine."""
    task = task or library.task(library.WAIVE)
    suite, tones, files = suite or Suite.of(library.library(), [task]), tones or Tones(), {}
    phone = Phone(
        VoiceSettings(**{"repeat_slowing": 0, **settings}), tones, tones, lambda: loudness
    )
    players = {"agent": getattr(agent, "seated", agent), "customer": caller}
    async with aclosing(phone(Episode.start(suite, task, Duplex(), seed), players, files)) as call:
        episodes = [episode async for episode in call]
    return Held(episodes[-1], files[".wav"], tones)
