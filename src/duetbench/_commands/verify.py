"""`duet verify`: stored figures, held against the episodes that they come from."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from math import isclose
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from duetbench._commands.grade import grade
from duetbench._commands.report import report, run_folder
from duetbench._core.episode.suite import Suite
from duetbench._core.errors import InputError
from duetbench._domains.catalog import Named
from duetbench._results.folder.run_folder import RunFolder
from duetbench._results.scores.summary import Summary
from duetbench._results.scores.tally import EpisodeResult, result_of
from duetbench._results.tau.leaderboard import KS, LeaderboardEntry, read_entry
from duetbench._runs.stored_run import open_stored, stored_tasks
from duetbench._tasks.official.release import tau_name

_LARGEST_SUMMARY = 64 << 20
_NOT_THE_RUNS_OWN = ("path", "suspect", "notes")
"""A run can be moved, and `--beside` brings in other runs."""
_ROUNDING = 0.051
"""In points. A published figure may be rounded to one decimal."""


@dataclass(frozen=True)
class Verified:
    """What `verify` returns."""

    episodes: int
    """How many were graded again."""
    mismatches: list[str]
    """A sentence for each figure or verdict that came out differently."""
    ungraded: int = 0
    """Planned episodes that have no verdict, or are not there at all."""

    @property
    def verified(self) -> bool:
        """Whether everything matches."""
        return not self.mismatches

    @property
    def exit_status(self) -> int:
        """1 on a mismatch, else 3 if anything is ungraded, else 0."""
        return 1 if self.mismatches else 3 if self.ungraded else 0

    def to_json(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        return {"verified": self.verified, **vars(self)}


def verify(
    path: str | Path,
    *runs: str | Path,
    data: str | Path | None = None,
    domain: Named | Suite | None = None,
) -> Verified:
    """Recompute the figures of a run folder, τ results, a saved `--json` summary or a submission.

    `runs` are what a summary or a submission was made from. By default they are the run that the
    summary names, or the submission's own trajectories. `data` and `domain` are as for `grade`.
    """
    path, claims = Path(path), list[str]()
    folder = run_folder(path)
    if not folder and (entry := read_entry(path)):
        runs = runs or _trajectories(path, entry)
        claims += _entry_mismatches(entry, [report(run) for run in runs])
    elif not folder and (saved := _saved_summary(path)):
        if len(runs := runs or (str(saved["path"]),)) > 1:
            raise InputError("A summary is of one run. Give that alone.")
        claims += _summary_mismatches(saved, runs[0])
    elif runs:
        raise InputError(f"{path} is checked by itself. Only a summary or a submission takes runs.")
    parts = [_verify_run(run, data, domain) for run in runs or (path,)]
    found = [mismatch for part in parts for mismatch in part.mismatches]
    graded, ungraded = sum(p.episodes for p in parts), sum(p.ungraded for p in parts)
    return Verified(graded, [*claims, *found], ungraded)


def _verify_run(
    path: str | Path, data: str | Path | None, domain: Named | Suite | None
) -> Verified:
    mismatches, folder = list[str](), run_folder(path)
    if folder:
        mismatches += _index_mismatches(folder)
        domain = open_stored(path, domain, data).suite
        if _tasks_changed(folder, domain):
            mismatches.append("The stored tasks are not the ones that run.json was written for.")
    grades = grade(path, data=data, domain=domain)
    if grades.summary is None:
        raise InputError(f"{path} holds chat logs, which have no scores to verify.")
    mismatches += [
        f"Task {one.task_id}, trial {one.trial}: the {name} verdict is stored as {_word(old)}, "
        f"and grading again gives {_word(new)}."
        for one in grades.episodes
        for name, (old, new) in one.moved.items()
    ]
    named = [f"{path}: {text}" for text in mismatches]
    return Verified(grades.summary.graded, named, grades.summary.ungraded)


def _word(verdict: int | None) -> str:
    return {1: "pass", 0: "fail", None: "none"}[verdict]


def _index_mismatches(folder: RunFolder) -> Iterator[str]:
    for entry in folder.entries():
        score = result_of(folder.record(entry))
        if changed := [
            field.name
            for field in fields(EpisodeResult)
            if to_jsonable_python(getattr(entry, field.name))
            != to_jsonable_python(getattr(score, field.name))
        ]:
            yield (
                f"Task {score.task_id}, trial {score.trial}: scores.jsonl and the episode differ "
                f"in {', '.join(changed)}. Delete scores.jsonl to read the episodes themselves."
            )


def _tasks_changed(folder: RunFolder, suite: Suite) -> bool:
    """It cannot be told of an imported run, or of one that has not reached every task."""
    tasks, manifest = stored_tasks(folder), folder.manifest
    if any(record.task != tasks.get(record.task_id) for record in folder.records()):
        return True
    if "tasks" not in manifest.setup.hashes or len(tasks) < len(manifest.task_ids):
        return False
    return suite.hashes(tasks.values())["tasks"] != manifest.setup.hashes["tasks"]


def _trajectories(path: Path, entry: LeaderboardEntry) -> tuple[Path, ...]:
    home = (path if path.is_dir() else path.parent) / "trajectories"
    files = tuple(home / Path(name).name for name in (entry.trajectory_files or {}).values())
    if not files or not all(file.exists() for file in files):
        raise InputError(
            f"{path} comes without its trajectories. Name its runs: duet verify {path} RUN..."
        )
    return files


def results_of(summary: Summary) -> dict[str, Any]:
    """One domain's figures in a leaderboard entry, from the reference verdicts as graded."""
    scores, used = summary.headline.pass_hat_k, summary.usage.get("agent")
    results: dict[str, Any] = {f"pass_{k}": scores[k] * 100 if k in scores else None for k in KS}
    results["cost"] = used.cost / summary.planned if used and used.cost is not None else None
    if isinstance(retrieval := summary.setup.get("retrieval"), Mapping):
        results["retrieval_config"] = retrieval["name"]
    return results


def _entry_mismatches(entry: LeaderboardEntry, summaries: Sequence[Summary]) -> Iterator[str]:
    by_domain = {tau_name(str(summary.setup["domain"])): summary for summary in summaries}
    for domain, claimed in entry.scored.items():
        if (summary := by_domain.get(domain)) is None:
            yield f"{domain}: the submission has scores, and none of the runs is of that domain."
            continue
        if "strict" in summary.scores and "reference" not in summary.scores:
            yield f"{domain}: {summary.path} is not on the official suite."
            continue
        if summary.labels or summary.ungraded:
            yield f"{domain}: {summary.path} is {', '.join(summary.labels) or 'partly ungraded'}."
        customer = entry.methodology and entry.methodology.user_simulator
        for name, stated, role in (
            ("user_simulator", customer, "customer"),
            ("retrieval_config", claimed.retrieval_config, "retrieval"),
        ):
            used = summary.setup.get(role)
            used = used.get("name") if isinstance(used, Mapping) else used
            if stated and used and _bare_name(stated) != _bare_name(used):
                yield f"{domain}: {name} is given as {stated}, and the runs had {used}."
        actual = results_of(summary)
        for name, slack in [*((f"pass_{k}", _ROUNDING) for k in KS), ("cost", 0.00501)]:
            said, real = getattr(claimed, name), actual[name]
            if said is not None and (real is None or abs(said - real) > slack):
                gives = "none" if real is None else f"{real:.4g}"
                yield f"{domain}: {name} is given as {said:.4g}, and the runs give {gives}."


def _bare_name(name: str) -> str:
    """An entry may name a model without its provider or its date."""
    return re.sub(r"^.*/|-\d{4}-?\d\d-?\d\d$", "", name.lower())


def _saved_summary(path: Path) -> Mapping[str, Any] | None:
    if not path.is_file() or path.stat().st_size > _LARGEST_SUMMARY:
        return None
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        return None
    return content if isinstance(content, dict) and {"scores", "path"} <= content.keys() else None


def _summary_mismatches(saved: Mapping[str, Any], run: str | Path) -> Iterator[str]:
    try:
        by, gate = [*saved.get("by", ())], saved.get("gate")
        require = [one["requirement"] for one in gate["requirements"]] if gate else []
    except (KeyError, TypeError):
        raise InputError("The summary's `by` or `gate` is damaged. Save it again.") from None
    for key, real in (
        report(run, by=list(map(str, by)), require=list(map(str, require))).to_json().items()
    ):
        if key not in _NOT_THE_RUNS_OWN:
            yield from _unequal(key, saved.get(key), real)


def _unequal(place: str, said: Any, real: Any) -> Iterator[str]:
    if isinstance(said, list) and isinstance(real, list) and len(said) == len(real):
        said, real = dict(enumerate(said)), dict(enumerate(real))
    if isinstance(said, dict) and isinstance(real, dict):
        for key in {**said, **real}:
            yield from _unequal(f"{place}.{key}", said.get(key), real.get(key))
    elif said != real and not (
        isinstance(said, float) and isinstance(real, float) and isclose(said, real)
    ):
        yield f"{place} is given as {json.dumps(said)}, and the run gives {json.dumps(real)}."
