"""Recognition and synthesis on a server with OpenAI's audio API."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

import aiohttp

from duetbench._core.text import encodable
from duetbench._players.models import Misconfigured, Refused
from duetbench._players.models.service import Service
from duetbench._system.secrets import KNOWN
from duetbench._voice.agent import RATE
from duetbench._voice.audio import Samples, read_wav, write_wav

T = TypeVar("T")


class HostedSpeech:
    """A `Recogniser` or a `Synthesiser`, whichever the service's model is."""

    def __init__(self, service: Service) -> None:
        self._service = service

    def source(self, voice: str) -> str:
        return json.dumps([self._service.settings, voice], sort_keys=True)

    async def synthesise(self, words: str, voice: str) -> bytes:
        body = self._service.fields(voice=voice, input=words, response_format="wav")
        return await self._post("/audio/speech", lambda: body, _wav)

    async def recognise(self, audio: Samples, vocabulary: str) -> str:
        fields = self._service.fields(
            language="en", response_format="json", prompt=vocabulary or None
        )

        def form() -> aiohttp.FormData:
            data = aiohttp.FormData(
                {name: v if isinstance(v, str) else json.dumps(v) for name, v in fields.items()}
            )
            wav = write_wav(RATE, audio)
            data.add_field("file", wav, filename="a.wav", content_type="audio/wav")
            return data

        return await self._post("/audio/transcriptions", form, _transcript)

    async def close(self) -> None:
        await self._service.close()

    async def _post(self, route: str, body: Callable[[], Any], read: Callable[[bytes], T]) -> T:
        try:
            return await self._service.post(route, body, read)
        except Refused as error:  # Such as an unknown voice, which would fail every episode.
            raise Misconfigured(f"{error} Check --voice-args.") from None


def _wav(answer: bytes) -> bytes:
    read_wav(answer)  # Raises for anything else.
    return answer


def _transcript(answer: bytes) -> str:
    words: str = json.loads(answer)["text"].strip()
    return encodable(KNOWN.without_keys(words))
