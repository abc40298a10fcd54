"""Embeddings from OpenAI, and from every server that speaks its format."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from duetbench._core.usage import Usage
from duetbench._players.models.backend import Answer, Tokens
from duetbench._players.models.prices import usage_of
from duetbench._players.models.service import Service
from duetbench._retrieval.background import Background
from duetbench._retrieval.settings import Settings
from duetbench._system.environment import environment

_SECONDS = 120


class HostedEmbedder:
    """Making one checks its settings and key, and sends nothing."""

    def __init__(self, settings: Settings, background: Background) -> None:
        self._service = Service(
            settings.embedder,
            role="embedder",
            url=settings.embedder_url,
            args=settings.embedder_args,
            env=environment(),
            request_timeout=_SECONDS,
        )
        self.settings = self._service.settings
        self.identity = json.dumps(self.settings, sort_keys=True)
        self._replies = Usage()
        self._background = background
        background.closers.append(self._service.close)

    @property
    def spent(self) -> Usage:
        return self._replies + Usage(requests=self._service.requests)

    @property
    def priced(self) -> bool:
        return self._service.priced

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        body, read = self._service.fields(input=texts), partial(self._read, len(texts))
        return self._background.wait_for(self._service.post("/embeddings", lambda: body, read))

    def _read(self, count: int, answer: bytes) -> list[list[float]]:
        body = json.loads(answer)
        rows = sorted(body["data"], key=lambda row: row.get("index", 0))
        vectors = [row["embedding"] for row in rows]
        sound = all(0 < math.hypot(*vector) < math.inf for vector in vectors)
        if not sound or len(vectors) != count or len({*map(len, vectors)}) != 1:
            raise ValueError("not an embedding for each text")
        self._replies += self._usage(body.get("usage"))
        return vectors

    def _usage(self, reported: object) -> Usage:
        count = reported.get("prompt_tokens") if isinstance(reported, dict) else None
        tokens = Tokens(count, 0) if isinstance(count, int) else None
        answer = Answer("", (), None, False, tokens)
        used = usage_of(answer, self._service.endpoint, self._service.options.prices, 0)
        return replace(used, requests=0)  # The service counts them, with those that failed.
