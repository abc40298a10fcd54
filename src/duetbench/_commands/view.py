"""The report, as a file or as a site."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from duetbench._commands.grade import grade
from duetbench._core.errors import InputError
from duetbench._results.folder.run_folder import RunFolder
from duetbench._results.opening import Results
from duetbench._results.pages.contents import Contents
from duetbench._results.pages.document import single_file
from duetbench._results.pages.reading import folder_contents, recorded_contents, version_of
from duetbench._results.scores.summary import PARTIAL, Summary
from duetbench._results.tau.tasks import source_of
from duetbench._results.writers.ci import refuse_to_replace_results
from duetbench._runs.finish import awaits_judge
from duetbench._runs.stored_run import with_suite
from duetbench._system.atomic import replacing
from duetbench._tasks.official.checkout import MissingData

if TYPE_CHECKING:
    from duetbench._results.pages.site import Site
    from duetbench._results.tau.run import TauRun


def write_html(
    results: Results,
    target: str | Path,
    summary: Summary | None = None,
    *,
    data: str | Path | None = None,
) -> None:
    """Write the report on a run folder, or on τ results, as one file that needs no network.

    `summary` is the run's own, whose gate the report then shows. `data` is the official data, with
    which τ results are graded.
    """
    target = Path(target)
    refuse_to_replace_results(target, results.path)
    with _reading(results, data) as (read, _):
        contents = read()
        if summary:
            contents = replace(contents, summary=_completed(summary, contents.summary))
        try:
            with replacing(target) as file:
                file.writelines(piece.encode() for piece in single_file(contents))
        except OSError as error:
            raise InputError(
                f"Cannot write {target}: {error.strerror}. The results are untouched, and "
                f"`duet report {results.path} --html FILE` writes the report elsewhere."
            ) from None


@contextmanager
def site(results: Results, port: int = 0, data: str | Path | None = None) -> Iterator["Site"]:
    """The same report as a site on loopback, which follows a run that is still going."""
    from duetbench._results.pages.site import Site

    with _reading(results, data) as (read, version):
        yield Site(read, version, port)


def _completed(given: Summary, read: Summary) -> Summary:
    """What only the caller can know: its requirements, and the runs that it looked at beside."""
    notes = [note for note in given.notes if not any(note in known for known in read.notes)]
    return replace(read, gate=given.gate, suspect=given.suspect, notes=[*read.notes, *notes])


@contextmanager
def _reading(
    results: Results, data: str | Path | None
) -> Iterator[tuple[Callable[[], Contents], Callable[[], str]]]:
    """Two functions: one reads the results, and the other says which version it would read."""
    if not isinstance(results, RunFolder):
        with TemporaryDirectory(prefix="duetbench-") as scratch:
            contents = _graded_if_possible(results, data, Path(scratch))
            yield lambda: contents, lambda: "final"
        return
    suite, notes = None, []
    if results.manifest.setup.imported:
        try:
            suite = with_suite(results, data=data).suite
        except InputError as error:
            notes.append(f"What each call changed is not shown. {_advice(error)}")
    # Opened anew each time, since a run that is still going rewrites its manifest.
    yield (
        lambda: folder_contents(RunFolder(results.path), suite, notes),
        lambda: version_of(results),
    )


def _graded_if_possible(run: "TauRun", data: str | Path | None, scratch: Path) -> Contents:
    """τ results are graded into a scratch run folder, where the official data is at hand."""
    recorded = recorded_contents(run)
    own = recorded.summary
    try:
        if not run.domain:
            raise InputError("The file is not of one known domain.")
        if not any(source_of(record.task) for record in run.records()):
            raise InputError("The file holds no episode together with its task.")
        stored = with_suite(run, data=data)
        grade(run.path, data=data, out=scratch, no_judge=any(map(awaits_judge, stored.records)))
        contents = folder_contents(RunFolder(scratch), stored.suite)
    except InputError as reason:
        note = (
            "These episodes were not graded again, so there is no strict verdict, cause "
            f"or state change to show. {_advice(reason)}"
        )
        return replace(recorded, summary=replace(own, notes=[note, *own.notes]))
    regraded = contents.summary
    counting = [
        note if note.startswith(PARTIAL) else f"On the recorded score: {note}"
        for note in own.notes
        if note not in regraded.notes
    ]
    summary = replace(
        regraded,
        path=own.path,
        setup={**own.setup, "graded_on": regraded.setup.get("release")},
        scores=regraded.scores | own.scores,
        notes=[*regraded.notes, *counting],
    )
    return replace(contents, summary=summary)


def _advice(error: InputError) -> str:
    """`MissingData` also suggests --data, which not every command that makes a report has."""
    if isinstance(error, MissingData):
        return "That needs the official data. Run `duet data fetch`, or set DUETBENCH_DATA."
    return str(error)
