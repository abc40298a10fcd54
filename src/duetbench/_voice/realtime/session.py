"""What the vendors' protocols share. A session does no I/O, and outlives its connections."""

import base64
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from duetbench._core.episode.events import Message, Result
from duetbench._core.episode.view import View
from duetbench._core.usage import Usage
from duetbench._core.world.tools import Call
from duetbench._players.models.failures import Failure
from duetbench._players.models.repair import without_surrogates
from duetbench._voice.agent import RATE, TICK_MS, Incoming, Outgoing, Recognition
from duetbench._voice.realtime.costs import AudioPrices
from duetbench._voice.realtime.replies import Replies, SpokenReply

Json = dict[str, Any]

_LONGEST_REPLAY_MS = 60_000


class ReplyFailed(Failure):
    """One reply failed. The connection is sound, and the session will ask again."""


@dataclass(frozen=True, slots=True)
class CallerAudio:
    """A turn of the caller's, as audio."""

    start_ms: int
    end_ms: int


class Session(ABC):
    """Each tick: `hear` the line, `receive` what has arrived, send `messages`, take `outgoing`."""

    PATH: ClassVar[str]
    FIXED: ClassVar[tuple[str, ...]]
    """Dotted paths of the session settings that a user may not change."""

    def __init__(
        self, view: View, model: str, settings: Mapping[str, Any], prices: AudioPrices | None
    ) -> None:
        self.ready = False
        """Whether the server has accepted the set-up on this connection."""
        self.answered = 0
        """Replies that came to a proper end."""
        self.waited_ms = 0
        """For how long the server has owed a reply and sent none of it."""
        self.garbled = False
        """Whether the agent has called a tool that it lacks, or with broken arguments."""
        self.usage = Usage()
        """Usage since the last `outgoing`."""
        self._view, self._model, self._settings, self._prices = view, model, settings, prices
        self._history: list[Message | Result | SpokenReply | CallerAudio] = list(view.events)
        self._replies = Replies()
        self._outbox: list[Json] = []
        self._calls: list[Call] = []
        self._cancelled: list[str] = []
        self._recognised: list[Recognition] = []
        self._their_ids: dict[str, str | None] = {}
        self._results: list[Result] = []
        self._wants_reply = False
        self._audio = bytearray()
        self._sent_ms = 0
        self._kept_ms = 0
        """The caller's audio up to here survives the loss of the connection."""

    @staticmethod
    @abstractmethod
    def settings(voice: str | None, given: Mapping[str, Any]) -> Json:
        """The session settings without prompt and tools. Raises `InputError` for unusable ones."""

    @staticmethod
    @abstractmethod
    def credentials(key: str) -> dict[str, str]:
        """The header that carries a key."""

    @staticmethod
    def query(model: str) -> dict[str, str]:
        return {}

    @abstractmethod
    def receive(self, event: Json) -> None:
        """Raises `Failure` for trouble that the server reports."""

    @property
    def wants_to_move(self) -> bool:
        """Whether this is the moment to change to a new connection."""
        return False

    def begin(self) -> None:
        """Start on a new connection. What the last one left unfinished is asked for again."""
        self._wants_reply |= bool(self._owed or self._replies or self._calls or self._results)
        self._replies.flush()
        self._calls, self._results = [], []
        self.ready, self.waited_ms = False, 0
        self._outbox = [self._reset()]
        self._sent_ms = max(self._kept_ms, self._now_ms - _LONGEST_REPLAY_MS)

    def hear(self, incoming: Incoming) -> None:
        self._audio += incoming.audio
        self._results += incoming.results
        self._history += incoming.results
        self.waited_ms = self.waited_ms + TICK_MS if self._owed else 0

    def messages(self) -> list[Json]:
        if self.ready:
            results, self._results = self._results, []
            self._respond(results)
            for start in range(self._sent_ms, self._now_ms, TICK_MS):
                self._outbox.append(self._audio_message(self._between(start, start + TICK_MS)))
            self._sent_ms = self._now_ms
        messages, self._outbox = self._outbox, []
        return messages

    def outgoing(self) -> Outgoing:
        outgoing = Outgoing(
            self._replies.play(),
            tuple(self._calls),
            tuple(self._cancelled),
            tuple(self._recognised),
            None if self.usage == Usage() else self.usage,
        )
        self._calls, self._cancelled, self._recognised, self.usage = [], [], [], Usage()
        return outgoing

    @property
    @abstractmethod
    def _owed(self) -> bool:
        """Whether the server is at work on a reply, or should be."""

    @abstractmethod
    def _reset(self) -> Json:
        """Forget the last connection, and return the first message of the next."""

    @abstractmethod
    def _respond(self, results: list[Result]) -> None:
        """Add to the outbox what this tick calls for, audio aside."""

    @abstractmethod
    def _audio_message(self, audio: bytes) -> Json: ...

    @property
    def _now_ms(self) -> int:
        return len(self._audio) * 1000 // RATE

    def _between(self, start_ms: int, end_ms: int) -> bytes:
        return bytes(self._audio[start_ms * RATE // 1000 : end_ms * RATE // 1000])

    def _new_reply(self) -> SpokenReply:
        self._history.append(reply := SpokenReply())
        self._replies.add(reply)
        return reply

    def _add_tool_call(self, name: object, arguments: str, their_id: str | None) -> None:
        """Queue a tool call under a unique id, even if the server sent none or repeated one."""
        our_id = text_of(their_id or "")
        while not our_id or our_id in self._their_ids:
            our_id = f"{our_id or 'call'}_{len(self._their_ids)}"
        self._their_ids[our_id] = their_id
        call = Call.parse(text_of(str(name or "")), arguments, our_id)
        if isinstance(call.arguments, str):
            call = Call(call.name, text_of(call.arguments), our_id)
        known = any(tool.name == call.name for tool in self._view.tools)
        self.garbled |= isinstance(call.arguments, str) or not known
        self._calls.append(call)


def merged(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> Json:
    """Objects are merged all the way down, and None removes."""
    result = dict(ours)
    for name, value in theirs.items():
        if value is None:
            result.pop(name, None)
        elif isinstance(value, Mapping) and isinstance(result.get(name), Mapping):
            result[name] = merged(result[name], value)
        else:
            result[name] = value
    return result


def at(value: Any, path: str) -> Any:
    """What stands at a dotted path, or None."""
    for name in path.split("."):
        value = value.get(name) if isinstance(value, Mapping) else None
    return value


def text_of(value: object) -> str:
    """A server's text, fit to be stored."""
    if not isinstance(value, str):
        raise TypeError("not text")
    text: str = without_surrogates(value)
    return text


def encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()


def decoded(text: str) -> bytes:
    """Google's JSON allows either alphabet, with or without padding."""
    return base64.urlsafe_b64decode(text + "==")
