"""Entries of the τ-bench leaderboard."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from duetbench._core.errors import InputError, explain
from duetbench._results.scores.summary import Summary

FILE = "submission.json"
PUBLISHED = "github.com/sierra-research/tau2-bench, under web/leaderboard/public/submissions"
DOMAINS = ("retail", "airline", "telecom", "banking_knowledge")
KS = (1, 2, 3, 4)
BASE_TASKS = {
    "airline": 50,
    "retail": 114,
    "telecom": 114,
    "telecom-workflow": 114,
    "banking_knowledge": 97,
}
"""The size of each official `base` split, which published scores are over."""
WITH_TRAIN_SPLIT = ("airline", "retail", "telecom", "telecom-workflow")

_LARGEST = 1 << 20
_Percent = Annotated[float, Field(ge=0, le=100)] | None


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, protected_namespaces=())


class DomainResults(_Part):
    pass_1: _Percent = None
    pass_2: _Percent = None
    pass_3: _Percent = None
    pass_4: _Percent = None
    cost: float | None = None
    retrieval_config: str | None = None

    @property
    def pass_hat_k(self) -> dict[int, float]:
        percents = {k: getattr(self, f"pass_{k}") for k in KS}
        return {k: percent / 100 for k, percent in percents.items() if percent is not None}


class Verification(_Part):
    modified_prompts: bool | None = None
    omitted_questions: bool | None = None


class Methodology(_Part):
    tau2_bench_version: str | None = None
    user_simulator: str | None = None
    verification: Verification | None = None


class LeaderboardEntry(_Part):
    """The fields that bear on a score."""

    model_name: str
    submission_type: str = "standard"
    modality: str = "text"
    reasoning_effort: str | None = None
    results: dict[str, DomainResults | None]
    methodology: Methodology | None = None
    trajectory_files: dict[str, str] | None = None

    @property
    def scored(self) -> dict[str, DomainResults]:
        return {name: one for name, one in self.results.items() if one and one.pass_hat_k}


def read_entry(path: Path) -> LeaderboardEntry | None:
    """The entry in this file or folder. None for anything else."""
    file = path / FILE if path.is_dir() else path
    if not file.is_file() or file.stat().st_size > _LARGEST:
        return None
    try:
        content = json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        if file.name == FILE:
            raise InputError(f"{file} is not valid JSON: {error}.") from None
        return None
    if file.name != FILE and not (isinstance(content, dict) and "model_name" in content):
        return None
    try:
        return LeaderboardEntry.model_validate(content)
    except ValidationError as error:
        raise InputError(f"{file} is not a valid leaderboard entry: {explain(error)}") from None


def figures_of(summary: Summary) -> dict[str, Any]:
    """One domain's figures in a leaderboard entry, from the reference verdicts as graded."""
    scores, used = summary.headline.pass_hat_k, summary.usage.get("agent")
    results: dict[str, Any] = {f"pass_{k}": scores[k] * 100 if k in scores else None for k in KS}
    results["cost"] = used.cost / summary.planned if used and used.cost is not None else None
    if isinstance(retrieval := summary.setup.get("retrieval"), Mapping):
        results["retrieval_config"] = retrieval["name"]
    return results
