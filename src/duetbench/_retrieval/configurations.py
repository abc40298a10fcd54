"""The ways to give an agent its documents, by the name that `--retrieval` takes."""

from dataclasses import dataclass, replace
from typing import Literal

from duetbench._players.models.files import LOCAL

Ranker = Literal["bm25", "stemmed", "dense", "hybrid"]

DEFAULT = "stemmed_bm25"
OPENAI = "openai/text-embedding-3-large"
QWEN = "openrouter/qwen/qwen3-embedding-8b"
MINILM = f"{LOCAL}Xenova/all-MiniLM-L6-v2"
RERANKER = "openai/gpt-5.2"


@dataclass(frozen=True)
class Configuration:
    about: str
    tools: tuple[str, ...] = ()
    ranker: Ranker | None = None
    """How `KB_search` ranks documents."""
    embedder: str | None = None
    reranked: bool = False
    reference: bool = True
    """Whether tau2-bench has it too."""


def _family(
    name: str, about: str, ranker: Ranker, embedder: str | None = None, *, reference: bool = True
) -> dict[str, Configuration]:
    """A ranker's four configurations: with and without a reranker, with and without grep."""
    plain = Configuration(about, ("KB_search",), ranker, embedder, reference=reference)
    reranked = replace(plain, about=f"{about}, reranked by a model", reranked=True)
    return {
        name: plain,
        f"{name}_grep": _with_grep(plain),
        f"{name}_reranker": reranked,
        f"{name}_reranker_grep": _with_grep(reranked),
    }


def _with_grep(base: Configuration) -> Configuration:
    return replace(base, about=f"{base.about}, and grep", tools=(*base.tools, "grep"))


def _all_tools(about: str, embedder: str) -> Configuration:
    tools = ("KB_search_bm25", "KB_search_dense", "shell")
    about = f"BM25, {about} and the shell"
    return Configuration(about, tools, embedder=embedder, reference=embedder != MINILM)


CONFIGURATIONS = {
    **_family(DEFAULT, "BM25 over word stems", "stemmed", reference=False),
    **_family("hybrid", "Stemmed BM25 and local embeddings", "hybrid", MINILM, reference=False),
    **_family("bm25", "tau2-bench's BM25", "bm25"),
    **_family("openai_embeddings", "OpenAI embeddings", "dense", OPENAI),
    **_family("qwen_embeddings", "Qwen embeddings", "dense", QWEN),
    "grep_only": Configuration("Regular expressions", ("grep",)),
    "terminal_use": Configuration("A read-only shell", ("shell",)),
    "alltools": _all_tools("OpenAI embeddings", OPENAI),
    "alltools-qwen": _all_tools("Qwen embeddings", QWEN),
    "alltools-local": _all_tools("local embeddings", MINILM),
    "no_knowledge": Configuration("No documents"),
    "full_kb": Configuration("Every document in the prompt"),
    "golden_retrieval": Configuration("The task's required documents in the prompt"),
}
