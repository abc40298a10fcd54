"""From opened results to the `Contents` that a report shows, and from those to a file."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from duetbench._core.episode.suite import Suite, start_state
from duetbench._core.errors import InputError
from duetbench._core.world.domain import ToolCrash
from duetbench._grading.record import Record
from duetbench._grading.trace import replay
from duetbench._results.folder import overrules
from duetbench._results.folder.run_folder import Entry, RunFolder
from duetbench._results.opening import Results
from duetbench._results.pages.contents import Contents
from duetbench._results.pages.document import single_file
from duetbench._results.scores.summary import Summary
from duetbench._results.scores.tally import result_of
from duetbench._results.writers.ci import refuse_to_replace_results
from duetbench._system.atomic import replacing


def version_of(folder: RunFolder) -> str:
    """It changes whenever the report would."""
    files = folder.manifest_file, folder.episodes_file, folder.path / overrules.FILE
    stats = (file.stat() for file in files if file.exists())
    return "-".join(f"{stat.st_size}.{stat.st_mtime_ns}" for stat in stats)


def recorded_contents(results: Results) -> Contents:
    """The episodes with no more than their records hold, for τ results that cannot be graded."""
    records = list(results.records())
    episodes = dict(enumerate(map(result_of, records)))
    return Contents(results.summary(), episodes, records.__getitem__)


def folder_contents(
    folder: RunFolder, suite: Suite | None = None, notes: Sequence[str] = ()
) -> Contents:
    """The run as far as it has come. A `suite` supplies what each call changed."""
    tally, latest = folder.empty_tally(), dict[tuple[str, int], Entry]()
    for entry in folder.entries():
        tally.add(entry)
        latest[entry.task_id, entry.trial] = entry
    entries = {entry.span[0]: entry for entry in latest.values()}
    summary = folder.summarise(tally)

    def record(key: int) -> Record:
        stored = folder.record(entries[key])
        return _with_changes(stored, suite) if suite else stored

    def recording(key: int) -> Path | None:
        path = folder.attachment(entries[key].id, ".wav")
        # A link in a folder that someone sent must not bring another file into the report.
        return path if path.is_file() and folder.path.resolve() in path.resolve().parents else None

    return Contents(
        replace(summary, notes=[*summary.notes, *notes]),
        entries,
        record,
        recording,
        overrules.read_overrules(folder.path),
        None if folder.manifest.setup.imported else folder.manifest.created,
    )


def save_page(contents: Contents, target: Path, summary: Summary | None = None) -> None:
    """Write the report as one file that needs no network.

    The caller's `summary` adds what the results do not hold: its gate, and what other runs showed.
    """
    own = contents.summary
    refuse_to_replace_results(target, Path(own.path))
    if summary:
        notes = [note for note in summary.notes if not any(note in known for known in own.notes)]
        own = replace(own, gate=summary.gate, suspect=summary.suspect, notes=[*own.notes, *notes])
    try:
        with replacing(target) as file:
            file.writelines(piece.encode() for piece in single_file(replace(contents, summary=own)))
    except OSError as error:
        raise InputError(
            f"Cannot write {target}: {error.strerror}. The results are untouched, and "
            f"`duet report {own.path} --html FILE` writes the report elsewhere."
        ) from None


def _with_changes(record: Record, suite: Suite) -> Record:
    """tau2-bench does not log what a call changed, so the calls are made again."""
    events = list(record.events)
    with suppress(InputError, ToolCrash):  # Its findings already say so.
        start = start_state(suite.domain, record.task)
        for call in replay(suite.domain, start, events, record.mode).calls:
            changes = tuple(call.before.diff(call.effect.state))
            events[call.step] = replace(call.stored, changes=changes)
    return record.model_copy(update={"events": tuple(events)})
