"""Stored episodes, ours or tau2-bench's, with the suite that they ran on."""

import datetime as dt
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from duetbench._commands.report import exported_from, run_folder
from duetbench._core.episode.suite import Suite
from duetbench._core.episode.task import Outcome, Scenario, Task
from duetbench._core.errors import InputError
from duetbench._domains.catalog import DOMAINS, Named, bare_suite, load_suite, own_name
from duetbench._grading.record import Record
from duetbench._grading.verdict import Finding, Grade
from duetbench._results.folder.manifest import Local, Manifest, Setup
from duetbench._results.folder.run_folder import RunFolder
from duetbench._results.scores.tags import tags_of
from duetbench._results.tau.results import UNOFFICIAL, TauEpisode, TauRun, read_results
from duetbench._retrieval.suites import as_recorded
from duetbench._runs.known_domains import domain_of, remember
from duetbench._tasks.official.tau_tasks import read_task

UNREADABLE_TASK = "unreadable_task"


@dataclass(frozen=True)
class StoredRun:
    suite: Suite
    manifest: Manifest
    planned: dict[str, int]
    """Trials by task."""
    records: Iterable[Record]
    foreign: bool = False
    """Whether they come from τ results, whose reward then stands as their reference verdict."""
    notes: list[str] = field(default_factory=list)

    def write_tau2(self, out: Path) -> int:
        """Gives the number of episodes."""
        from duetbench._results.exports.tau2 import export_tau2

        run = self.manifest.model_dump(mode="json", exclude={"local", "errata"})
        return export_tau2(self.records, self.suite, run, out)


def open_stored(
    path: str | Path, domain: Named | Suite | None, data: str | Path | None, fresh: bool = False
) -> StoredRun:
    """`fresh` says that the suite's own tasks will be needed, not only its domain."""
    if folder := run_folder(path):
        return _ours(folder, domain, data, fresh)
    run = read_results(Path(path))
    if (run.domain or "").startswith(UNOFFICIAL):
        raise InputError(
            f"{path} is an export of tasks that are not official, so it lacks what grading needs. "
            "Use the run folder that it was made from."
        )
    if not domain and not run.domain:
        raise InputError(f"{path} does not say which one domain it is of. Name it with --domain.")
    recorded = own_name(run.domain or "")
    if not domain and recorded not in DOMAINS:  # Or the file could name a folder of code.
        raise InputError(
            f"{path} is of the domain {recorded!r}, which is not built in. If it is one of those "
            "under another name, say which with --domain."
        )
    domain = domain or recorded
    suite = domain if isinstance(domain, Suite) else load_suite(domain, "official", data=data)
    _check_same_domain(suite, recorded if recorded in DOMAINS else None)
    planned = Counter(episode.task_id for episode in run.episodes)
    manifest = _manifest(run, exported_from(path, run), suite, planned, data)
    suite, notes = as_recorded(suite, manifest.setup.retrieval), [*manifest.notes, *run.problems]
    return StoredRun(suite, manifest, planned, _records(run, suite), True, notes)


def stored_tasks(folder: RunFolder) -> dict[str, Task]:
    """In the run's order. A task that was never played is missing."""
    first = {}
    for entry in folder.entries():
        if entry.task_id not in first:
            first[entry.task_id] = folder.record(entry).task
    return {task_id: first[task_id] for task_id in folder.manifest.task_ids if task_id in first}


def same_task(first: Task, second: Task) -> bool:
    """Whether two tasks start alike and ask for the same. An official one is its own criteria."""

    def substance(task: Task) -> Any:
        criteria = task.reference.model_dump(exclude={"source"}) if task.reference else task.expect
        return str(task.customer), task.data, task.setup, criteria

    return bool(substance(first) == substance(second))


def _ours(
    folder: RunFolder, domain: Named | Suite | None, data: str | Path | None, fresh: bool
) -> StoredRun:
    manifest, setup = folder.manifest, folder.manifest.setup
    suite = domain or domain_of(manifest)
    if not isinstance(suite, Suite):
        moved = manifest.local.data is None or not Path(manifest.local.data).exists()
        data = data or (None if moved else manifest.local.data)
        if fresh or manifest.official or (setup.suite == "builtin" and suite in DOMAINS):
            name = manifest.local.tasks or (setup.suite if suite in DOMAINS else "builtin")
            if manifest.local.tasks and not Path(name).is_file():
                raise InputError(f"This run's tasks came from {name}, which is no longer there.")
            suite = load_suite(suite, name, data=data, policy_variant=setup.policy_variant)
        else:  # The run holds its tasks, so their file may be gone.
            home = "official" if setup.release else "builtin"
            suite = bare_suite(suite, home, data, setup.policy_variant)
    _check_same_domain(suite, setup.domain)
    if domain and suite._source:
        remember(suite)
        local = manifest.local.model_copy(update={"domain": suite._source})
        manifest = manifest.model_copy(update={"local": local})
    notes = list(manifest.notes)
    if suite.domain.state.base.digest[:16] != setup.hashes["data"]:
        notes.append("The domain's data has changed since this run.")
    if suite._code and suite._code[:16] != setup.hashes.get("code", suite._code[:16]):
        notes.append("The domain's code has changed since this run.")
    suite = as_recorded(suite, setup.retrieval)
    return StoredRun(suite, manifest, manifest.planned, folder.records(), notes=notes)


def _check_same_domain(suite: Suite, name: str | None) -> None:
    if name not in (None, suite.domain.name):
        raise InputError(f"These episodes are of the domain {name!r}, not {suite.domain.name!r}.")


def _records(run: TauRun, suite: Suite) -> Iterator[Record]:
    for episode in run.episodes:
        try:
            task, grade = _task(episode, suite), Grade(reference=episode.verdict)
        except InputError as error:
            task = Task(id=episode.task_id, customer=Scenario(wants=""), expect=(Outcome(),))
            problem = Finding("task", UNREADABLE_TASK, None, str(error))
            grade = Grade(reference=episode.verdict, findings=(problem,))
        yield Record.model_construct(
            id=episode.id,
            task_id=episode.task_id,
            trial=episode.trial,
            seed=episode.seed,
            mode=episode.mode,
            task=task,
            tags=tags_of(task, suite.domain),
            events=episode.events,
            judgments=episode.judgments,
            grade=grade,
            usage=episode.usage,
            seconds=episode.seconds,
        )


def _task(episode: TauEpisode, suite: Suite) -> Task:
    if episode.task is None:
        raise InputError("The file does not hold this task. --fresh-tasks takes today's.")
    task = read_task(episode.task, suite.domain)
    current = suite.tasks.get(task.id)
    # Today's task also carries its tags and errata.
    return current if current and same_task(task, current) else suite._adapt(task)


def _manifest(
    run: TauRun, own: Manifest | None, suite: Suite, planned: Counter[str], data: str | Path | None
) -> Manifest:
    trials = max(planned.values(), default=1)
    found = {
        "suite": suite.name,
        "release": suite.release,
        "trials": trials,
        "hashes": {"data": suite.domain.state.base.digest[:16]},
    }
    return Manifest(
        duetbench_version=own.duetbench_version if own else version("duetbench"),
        created=own.created if own else dt.datetime.now(dt.UTC).isoformat(timespec="seconds"),
        setup=own.setup.model_copy(update=found) if own else _setup(run, suite, found),
        task_ids=list(planned),
        fewer_trials={name: n for name, n in planned.items() if n < trials},
        official=suite.official,
        omitted_parameters=own.omitted_parameters if own else {},
        notes=own.notes if own else [],
        local=Local(data=str(Path(data).resolve()) if data else None),
    )


def _setup(run: TauRun, suite: Suite, found: dict[str, Any]) -> Setup:
    agent, customer = (
        {"kind": "model", "name": run.setup.get(role) or "unknown"}
        for role in ("agent", "customer")
    )
    return Setup(
        domain=suite.domain.name,
        mode=run.mode,
        seed=run.setup.get("seed", 0),
        max_steps=run.setup.get("max_steps", 200),
        max_errors=run.setup.get("max_errors", 10),
        retrieval={"name": name} if (name := run.setup.get("retrieval")) else None,
        voice=run.setup.get("voice"),
        agent=agent,
        customer=None if run.mode == "no-user" else customer,
        judge=None,
        prompts="tau2-bench",
        tool_messages="tau2-bench",
        **found,
    )
