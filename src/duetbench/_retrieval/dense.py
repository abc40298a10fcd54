"""Search by the cosine between embeddings."""

import math
import threading
from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from textwrap import wrap
from typing import Any, Protocol

from duetbench._core.episode.documents import Document
from duetbench._core.usage import Usage
from duetbench._core.world.db import ToolError
from duetbench._players.models import Misconfigured, Outage, Refused
from duetbench._retrieval.cache import Cache
from duetbench._retrieval.ranking import Scores, fused
from duetbench._retrieval.settings import Settings

Vector = Sequence[float]

_BATCH = 32
_FEEDBACK = 3
"""How many of the best documents a hybrid search moves the query towards."""
_BODY_CHARACTERS = 20_000
"""Hosted models take about 8,000 tokens."""
_PASSAGE_CHARACTERS = 800
"""With a title, about what fits the 256 tokens that a local model reads."""


class Embedder(Protocol):
    @property
    def settings(self) -> Mapping[str, Any]:
        """For the record of a run, with no secret in it."""

    @property
    def identity(self) -> str:
        """Differs between any two embedders whose vectors do."""

    @property
    def spent(self) -> Usage: ...

    @property
    def priced(self) -> bool: ...

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """Blocks. Raises a `ModelError`: `Refused` if the texts themselves are refused."""


class DenseIndex:
    """A document's vector is the mean of its passages' vectors.

    In tau2-bench's configurations a hosted model gets the whole body as one passage, as it does
    there.
    """

    def __init__(
        self,
        documents: Sequence[Document],
        embedder: Embedder,
        settings: Settings,
        stopping: Callable[[], bool],
    ) -> None:
        as_reference = settings.configuration.reference and not settings.embeds_locally
        parts = [
            [d.content[:_BODY_CHARACTERS]] if as_reference else _passages(d) for d in documents
        ]
        self._counts = list(map(len, parts))
        self._texts = [settings.document_prefix + text for texts in parts for text in texts]
        self._embedder, self._settings, self._stopping = embedder, settings, stopping
        self._vectors: list[Vector] = []
        self._building = threading.Lock()

    @cached_property
    def _cache(self) -> Cache:
        return Cache(self._embedder.identity)

    def build(self) -> None:
        with self._building:
            if not self._vectors:
                try:
                    with self._cache.locked():
                        parts = iter(self._embedded(self._texts))
                except Refused as error:
                    advice = "Split the longest documents, or choose another embedder."
                    raise Misconfigured(f"{error} {advice}") from None
                self._vectors = [_mean([*islice(parts, count)]) for count in self._counts]

    def scores(self, query: str) -> Scores:
        return self._similarities(self._embedded_query(query))

    def hybrid_scores(self, query: str, lexical: Scores) -> Scores:
        """Combine with BM25, move the query's vector towards the best hits, and combine again.

        The documents that a task needs tend to resemble each other more than they do the query.
        """
        query_vector = self._embedded_query(query)
        first = fused(lexical, self._similarities(query_vector))
        if not (best := [self._vectors[hit.place] for hit in first.best(_FEEDBACK)]):
            return first
        moved = _mean([query_vector] * len(best) + best)
        return Scores(fused(lexical, self._similarities(moved)).values, first.matching)

    def _embedded_query(self, query: str) -> Vector:
        self.build()
        try:
            (query_vector,) = self._embedded([self._settings.query_prefix + query])
        except Refused:
            raise ToolError("The search cannot take this query. Shorten or reword it.") from None
        if any(len(vector) != len(query_vector) for vector in self._vectors):
            raise Misconfigured(
                f"The embedder's vectors have changed in length. Delete {self._cache.file}."
            )
        return query_vector

    def _similarities(self, query_vector: Vector) -> Scores:
        """A document matches if it is similar enough."""
        # Between unit vectors this is the cosine, and `dist` is fast without NumPy.
        point, least = tuple(query_vector), self._settings.min_similarity
        cosines = [1 - math.dist(point, vector) ** 2 / 2 for vector in self._vectors]
        return Scores(cosines, [place for place, c in enumerate(cosines) if round(c, 4) > least])

    def _embedded(self, texts: Sequence[str]) -> list[Vector]:
        known = self._cache.read(texts)
        for batch in _batches([text for text in dict.fromkeys(texts) if text not in known]):
            if self._stopping():
                raise Outage("The search was stopped.")
            vectors = (_unit(vector).tobytes() for vector in self._embedder.embed(batch))
            known |= self._cache.keep(dict(zip(batch, vectors, strict=True)))
        return [array("f", known[text]) for text in texts]


def _passages(document: Document) -> list[str]:
    """Runs of whole lines, each under the title."""
    passages = [""]
    for line in document.content.split("\n"):
        for piece in wrap(line, _PASSAGE_CHARACTERS) if len(line) > _PASSAGE_CHARACTERS else [line]:
            if passages[-1] and len(passages[-1]) + len(piece) > _PASSAGE_CHARACTERS:
                passages.append("")
            passages[-1] += f"{piece}\n"
    return [f"{document.title}\n{passage}" for passage in passages]


def _batches(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    return (texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH))


def _mean(vectors: Sequence[Vector]) -> Vector:
    return vectors[0] if len(vectors) == 1 else _unit([*map(sum, zip(*vectors, strict=False))])


def _unit(vector: Vector) -> "array[float]":
    length = math.hypot(*vector) or 1
    return array("f", (value / length for value in vector))
