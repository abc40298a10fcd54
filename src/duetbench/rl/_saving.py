"""Rollouts as a run folder, which the commands for runs can then read."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from duetbench._core.episode.suite import Suite
from duetbench._core.errors import InputError
from duetbench._grading.record import Record
from duetbench._results.folder.manifest import Setup
from duetbench._results.folder.run_folder import RunFolder
from duetbench._runs.preparing import manifest_for
from duetbench._runs.settings import RunOptions
from duetbench.rl._rollout import Rollout

_NOTE = "These are RL rollouts. A trainer chose them, and forks are not independent trials."


def save(
    rollouts: Sequence[Rollout], out: Path, options: RunOptions, suite: Suite, setup: Setup
) -> None:
    """The rollouts of one task become its trials, in the order given."""
    if not rollouts:
        raise InputError("There are no rollouts to save.")
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise InputError(f"{out} exists, and saving overwrites nothing. Choose another folder.")
    trials, records = Counter[str](), []
    for rollout in rollouts:
        records.append(_record(rollout, trials[rollout.task.id]))
        trials[rollout.task.id] += 1
    most, tasks = max(trials.values()), list({r.task_id: r.task for r in records}.values())
    setup = setup.model_copy(update={"trials": most, "hashes": suite.hashes(tasks)})
    fewer = {task_id: count for task_id, count in trials.items() if count < most}
    manifest = manifest_for(options, suite, tasks, setup, [_NOTE])
    try:
        with RunFolder(out).writing(manifest.model_copy(update={"fewer_trials": fewer})) as writer:
            for record in records:
                writer.append(record)
    except OSError as error:
        raise InputError(f"Cannot write to {out}: {error.strerror or error}.") from None


def _record(rollout: Rollout, trial: int) -> Record:
    task, seed = rollout.task, rollout.view.seed
    if rollout._settled is None:
        raise InputError(f"A rollout of {task.id!r} is still running. Finish or truncate() it.")
    name = hashlib.sha256(f"{seed}\0{task.id}\0{trial}".encode()).hexdigest()[:16]
    # Only the judge's usage is known here, and alone it would pass for the episode's cost.
    return rollout._settled.record.with_changes(id=name, trial=trial, seed=seed, usage={})
