"""`duet report`: scores from stored verdicts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from duetbench._commands.gating import write_reports
from duetbench._core.errors import InputError, explain
from duetbench._core.usage import Usage
from duetbench._results.folder.manifest import FORMAT, Manifest
from duetbench._results.folder.overrules import read_overrules
from duetbench._results.folder.run_folder import RunFolder
from duetbench._results.scores.gate import Requirement, requirements
from duetbench._results.scores.measures import Durations, measure_total
from duetbench._results.scores.summary import PARTIAL, Summary, summary_of
from duetbench._results.scores.tags import tau_tags
from duetbench._results.scores.tally import Tally, TaskResult, always_failed, breakdown, scores_of
from duetbench._results.tau.leaderboard import BASE_TASKS, read_entry

if TYPE_CHECKING:
    from duetbench._results.tau.results import TauRun


def report(
    path: str | Path,
    *,
    by: str | Sequence[str] = (),
    beside: str | Path | Sequence[str | Path] = (),
    require: str | Sequence[str] = (),
    junit: str | Path | None = None,
    markdown: str | Path | None = None,
    html: str | Path | None = None,
    data: str | Path | None = None,
) -> Summary:
    """The scores of a run folder, or of a tau2-bench results file or folder.

    `by` names fields of the tasks to break the scores down by, such as `intent` or `task`. With
    other runs `beside` it, a task is suspect only if they all failed it too. `data` is the
    official data, with which `html` grades τ results. The other keywords are those of `run`.
    """
    fields, required = [by] if isinstance(by, str) else by, requirements(require)
    if folder := run_folder(path):
        tally, manifest = folder.tally(), folder.manifest
        has_rules = "rules" in manifest.setup.hashes
        if required and not manifest.planned:
            raise InputError(f"{folder.path} has no tasks to hold to a requirement.")
        for one in required:
            one.check_fits(
                trials=min(manifest.planned.values()),
                official=manifest.official,
                has_rules=has_rules,
            )
        summary = summarise(folder, tally, fields, required)
    elif required or junit:
        raise InputError(
            "--require and --junit need a run folder. Make one with `duet grade PATH --out DIR`."
        )
    elif read_entry(Path(path)):
        raise InputError(
            f"{path} is a leaderboard entry. `duet compare` and `duet verify` take that, and "
            "`duet report` takes a run or a file of its trajectories."
        )
    else:
        from duetbench._results.tau.results import read_results

        summary = recorded(Path(path), read_results(Path(path)), fields)
    if beside:
        summary = _beside(
            summary, [*map(report, [beside] if isinstance(beside, str | Path) else beside)]
        )
    write_reports(summary, junit, markdown)
    if html:
        from duetbench._commands.view import write_html

        write_html(path, html, summary, data=data)
    return summary


def _beside(summary: Summary, others: Sequence[Summary]) -> Summary:
    for other in others:
        domains = (str(one.setup["domain"]).removesuffix("-workflow") for one in (summary, other))
        if len(set(domains)) > 1 or not summary.tasks.keys() & other.tasks.keys():
            raise InputError(f"{other.path} shares no task with {summary.path}. Leave it out.")
    failed = always_failed(*(one.tasks for one in (summary, *others)))
    note = f"A task counts as suspect only if it failed in all of {len(others) + 1} runs."
    suspect = [task_id for task_id in failed if task_id in summary.tasks]
    return replace(summary, suspect=suspect, notes=[*summary.notes, note])


def run_folder(path: str | Path) -> RunFolder | None:
    """The run folder at, or holding, a path. None for anything else that exists."""
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a run folder or a tau2-bench results file.")
    inside = path.name in ("episodes.jsonl", "scores.jsonl") or (
        # An export can have this name too.
        path.name == "run.json" and path.with_name("episodes.jsonl").exists()
    )
    folder = RunFolder(path.parent if inside else path)
    return folder if folder.manifest_file.exists() else None


def require_run_folder(path: str | Path) -> RunFolder:
    if folder := run_folder(path):
        return folder
    raise InputError(
        f"{path} is no run folder. If it holds τ results, `duet grade {path} --out DIR` makes one."
    )


def summarise(
    folder: RunFolder, tally: Tally, by: Sequence[str] = (), require: Sequence[Requirement] = ()
) -> Summary:
    manifest = folder.manifest
    for one in read_overrules(folder.path).values():
        tally.overrule(one.task_id, one.trial, one.verdict == 1)
    return summary_of(
        tally,
        official=manifest.official,
        by=by,
        require=require,
        path=str(folder.path),
        setup=manifest.setup.model_dump(mode="json"),
        errata=manifest.errata,
        notes=[*manifest.notes, *_notes_on_players(manifest, tally)],
    )


def _notes_on_players(manifest: Manifest, tally: Tally) -> Iterator[str]:
    for role, omitted in manifest.omitted_parameters.items():
        if names := [name for name in omitted if name != "seed"]:  # Most providers have none.
            yield f"The {role} model does not take {' or '.join(names)}, so it ran without."
    if manifest.overhead_dollars >= 0.01:
        yield (
            f"Besides the episodes' cost, about ${manifest.overhead_dollars:,.2f} went on trial "
            "requests and on requests that were cut off."
        )
    may_cost = manifest.setup.agent["kind"] in ("http", "a2a", "served", "function")
    if may_cost and tally.usage and "agent" not in tally.usage:
        yield "The agent reported no usage, so the cost leaves it out."


def exported_from(path: str | Path, run: "TauRun") -> Manifest | None:
    """The run behind our own export, which must not be taken for one that tau2-bench played."""
    if not (run.info and (fields := run.info.duetbench)):
        return None
    if isinstance(written_in := fields.get("format"), int) and written_in > FORMAT:
        raise InputError(
            f"{path} is an export of a run in format {written_in}, and this duetbench reads up to "
            f"{FORMAT}. Upgrade duetbench."
        )
    try:
        return Manifest.model_validate(fields)
    except ValidationError as error:
        raise InputError(f"{path} is damaged in info.duetbench: {explain(error)}") from None


def recorded(path: Path, run: "TauRun", by: Sequence[str] = ()) -> Summary:
    """A τ results file's own rewards, counted as tau2-bench counts them."""
    from duetbench._grading.voice.measures import measured
    from duetbench._results.tau.events import INFRASTRUCTURE_ERROR
    from duetbench._results.tau.results import recorded_counts

    counts, notes = recorded_counts(run)
    counted = {
        one.task_id: one.task for one in run.episodes if one.termination != INFRASTRUCTURE_ERROR
    }
    tasks = {
        task_id: TaskResult(*count, None, tau_tags(task_id, source))
        for (task_id, source), count in zip(counted.items(), counts, strict=True)
    }
    whole = max(len(run.task_ids), BASE_TASKS.get(run.domain or "", 0))
    if len(tasks) < whole:
        notes.append(f"{PARTIAL}: {len(tasks)} of {whole} tasks.")
    usage: defaultdict[str, Usage] = defaultdict(Usage)
    durations = Durations()
    for episode in run.episodes:
        durations.add(episode.seconds)
        for role, used in episode.usage.items():
            usage[role] += used
    measures = measured(*(episode.events for episode in run.episodes))
    setup = {"domain": run.domain, "mode": run.mode, "trials": run.trials, **run.setup}
    if own := exported_from(path, run):  # So that it keeps its labels.
        setup |= own.setup.model_dump(mode="json", include={"agent", "customer"})
        notes = list(dict.fromkeys([*own.notes, *notes]))
    return Summary(
        path=str(path),
        setup=setup,
        planned=len(run.episodes),
        graded=sum(episode.reward is not None for episode in run.episodes),
        scores={"recorded": scores_of(counts)},
        by={field: {"recorded": breakdown(tasks, field)} for field in by},
        tasks=tasks,
        suspect=always_failed(tasks),
        usage=dict(usage),
        latency=durations.latency(),
        measures={name: measure_total(*pair) for name, pair in sorted(measures.items())},
        notes=[*run.problems, *notes],
    )
