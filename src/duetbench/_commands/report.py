"""`duet report`: scores from stored verdicts."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from duetbench._core.errors import InputError
from duetbench._results.folder.run_folder import RunFolder
from duetbench._results.opening import open_results
from duetbench._results.scores.gate import requirements
from duetbench._results.scores.summary import Summary
from duetbench._results.scores.tally import always_failed
from duetbench._results.writers.ci import write_reports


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
    required, results = requirements(require), open_results(path)
    if junit and not isinstance(results, RunFolder):
        raise InputError("--junit needs a run folder. Make one with `duet grade PATH --out DIR`.")
    summary = results.summary([by] if isinstance(by, str) else by, required)
    if beside:
        others = [beside] if isinstance(beside, str | Path) else beside
        summary = _beside(summary, [open_results(other).summary() for other in others])
    write_reports(summary, junit, markdown)
    if html:
        from duetbench._commands.view import write_html

        write_html(results, html, summary, data=data)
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
