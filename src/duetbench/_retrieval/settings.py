"""`--retrieval` and `--retrieval-args`, checked and with their defaults filled in."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from duetbench._core.errors import InputError, explain, suggest
from duetbench._players.models.files import LOCAL
from duetbench._retrieval.configurations import (
    CONFIGURATIONS,
    MINILM,
    RERANKER,
    Configuration,
)

FLAG = "--retrieval-args"
_CONNECTION = ("embedder_url", "embedder_args", "reranker_url", "reranker_args")
"""The settings that can hold a secret."""

_QWEN_PREFIX = "Instruct: Find the passages that answer this search query\nQuery:"


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, defer_build=True)

    name: str
    top_k: int = Field(default=10, ge=1)
    grep_top_k: int = Field(default=10, ge=1)
    case_sensitive: bool = False
    embedder: str = ""
    embedder_url: str | None = Field(default=None, repr=False)
    embedder_args: dict[str, Any] = Field(default={}, repr=False)
    query_prefix: str = ""
    document_prefix: str = ""
    min_similarity: float = Field(default=0.0, ge=-1, le=1)
    reranker: str = RERANKER
    reranker_url: str | None = Field(default=None, repr=False)
    reranker_args: dict[str, Any] = Field(default={}, repr=False)
    reranker_min_score: int = Field(default=5, ge=0, le=10)

    @property
    def configuration(self) -> Configuration:
        return CONFIGURATIONS[self.name]

    @property
    def embeds_locally(self) -> bool:
        return self.embedder.startswith(LOCAL) and self.embedder_url is None

    @property
    def public(self) -> dict[str, Any]:
        """The settings to record in a run: those that this configuration uses, less any secrets."""
        names = ["name", *_used_by(self.configuration)]
        return {name: getattr(self, name) for name in names if name not in _CONNECTION}


def read_settings(name: str, args: Mapping[str, Any] | None = None) -> Settings:
    """No message repeats a value, since any could be a secret."""
    name = _known(name)
    configuration, given = CONFIGURATIONS[name], args or {}
    used = _used_by(configuration)
    for key in given:
        if key not in used:
            advice = suggest(str(key), used) if used else "It takes none."
            raise InputError(f"{FLAG}: {name} has no setting {key!r}. {advice}")
    for role in ("embedder", "reranker"):
        if f"{role}_url" in given and role not in given:
            raise InputError(f'{FLAG}: add "{role}", the name of the model at {role}_url.')
    embedder = given.get("embedder", configuration.embedder or "")
    defaults = {
        "embedder": embedder,
        "query_prefix": _QWEN_PREFIX if "qwen3-embedding" in str(embedder).lower() else "",
        # A good threshold differs from model to model, and only MiniLM's has been measured.
        "min_similarity": 0.2 if embedder == MINILM else 0.0,
    }
    try:
        settings = Settings.model_validate({"name": name, **defaults, **given})
    except ValidationError as error:
        raise InputError(f"{FLAG}: {explain(error)}") from None
    if settings.embeds_locally and settings.embedder_args:
        raise InputError(f"{FLAG}: embedder_args are for a model on a server. Remove them.")
    return settings


def _known(name: str) -> str:
    if name == "terminal_use_write":
        raise InputError("duetbench's shell cannot write. Use --retrieval terminal_use.")
    if name.lower() not in CONFIGURATIONS:
        raise InputError(
            f"There is no retrieval configuration {name!r}. {suggest(name, CONFIGURATIONS)} "
            "`duet list` names them all."
        )
    return name.lower()


def _used_by(configuration: Configuration) -> list[str]:
    groups = [
        (configuration.ranker, "top_k"),
        ("grep" in configuration.tools, "grep_top_k case_sensitive"),
        (configuration.embedder, "embedder embedder_url embedder_args"),
        (configuration.embedder, "query_prefix document_prefix min_similarity"),
        (configuration.reranked, "reranker reranker_url reranker_args reranker_min_score"),
    ]
    return [name for wanted, names in groups if wanted for name in names.split()]
