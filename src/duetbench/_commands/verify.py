"""`duet verify`: stored figures, held against the episodes that they come from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from duetbench._commands.grade import grade
from duetbench._core.episode.suite import Suite
from duetbench._core.errors import InputError
from duetbench._domains.catalog import Named
from duetbench._results import mismatches as claims
from duetbench._results.opening import StoredRun, open_results, open_scores
from duetbench._results.tau.leaderboard import LeaderboardEntry
from duetbench._runs.stored_run import with_suite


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
    path, found = Path(path), list[str]()
    if saved := claims.saved_summary(path):
        if len(runs) > 1:
            raise InputError("A summary is of one run. Give that alone.")
        opened = [open_results(runs[0] if runs else str(saved["path"]))]
        found += claims.summary_mismatches(saved, opened[0])
    elif isinstance(scores := open_scores(path), LeaderboardEntry):
        opened = [open_results(run) for run in runs or claims.trajectories(path, scores)]
        found += claims.entry_mismatches(scores, [results.summary() for results in opened])
    elif runs:
        raise InputError(f"{path} is checked by itself. Only a summary or a submission takes runs.")
    else:
        opened = [scores]
    parts = [verify_run(with_suite(results, domain, data)) for results in opened]
    found += [mismatch for part in parts for mismatch in part.mismatches]
    return Verified(sum(p.episodes for p in parts), found, sum(p.ungraded for p in parts))


def verify_run(stored: StoredRun) -> Verified:
    found = list[str]()
    if stored.folder:
        found += claims.index_mismatches(stored.folder)
        if claims.tasks_changed(stored.folder, stored.suite):
            found.append("The stored tasks are not the ones that run.json was written for.")
    grades = grade(stored.path, domain=stored.suite)
    assert grades.summary, "only chat logs have none"
    found += [
        f"Task {one.task_id}, trial {one.trial}: the {name} verdict is stored as {_word(old)}, "
        f"and grading again gives {_word(new)}."
        for one in grades.episodes
        for name, (old, new) in one.moved.items()
    ]
    named = [f"{stored.path}: {text}" for text in found]
    return Verified(grades.summary.graded, named, grades.summary.ungraded)


def _word(verdict: int | None) -> str:
    return {1: "pass", 0: "fail", None: "none"}[verdict]
