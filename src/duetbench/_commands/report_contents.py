"""Reading a run folder, or τ results, for the report."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from duetbench._commands.grade import awaits_judge, grade
from duetbench._commands.report import recorded, summarise
from duetbench._core.episode.suite import Suite, start_state
from duetbench._core.episode.task import Outcome, Scenario, Task
from duetbench._core.errors import InputError
from duetbench._core.text import encodable
from duetbench._core.world.domain import ToolCrash
from duetbench._grading.record import Record
from duetbench._grading.trace import replay
from duetbench._grading.verdict import Grade
from duetbench._results.folder import overrules
from duetbench._results.folder.run_folder import Entry, RunFolder
from duetbench._results.pages.contents import Contents
from duetbench._results.scores.summary import PARTIAL, Summary
from duetbench._results.scores.tally import result_of
from duetbench._results.tau.results import TauEpisode, TauRun, read_results
from duetbench._runs.stored_run import open_stored
from duetbench._tasks.official.checkout import MissingData


def of_folder(path: Path, data: str | Path | None) -> Callable[[], Contents]:
    """A function that reads the run as far as it has come."""
    suite, notes = None, []
    if RunFolder(path).manifest.setup.imported:
        try:
            suite = open_stored(path, None, data).suite
        except InputError as error:
            notes.append(f"What each call changed is not shown. {_advice(error)}")
    return lambda: _read(RunFolder(path), suite, notes)


def version_of(folder: RunFolder) -> str:
    files = folder.manifest_file, folder.episodes_file, folder.path / overrules.FILE
    stats = (file.stat() for file in files if file.exists())
    return "-".join(f"{stat.st_size}.{stat.st_mtime_ns}" for stat in stats)


@contextmanager
def of_tau_results(path: Path, data: str | Path | None) -> Iterator[Contents]:
    """Graded afresh where the official data is at hand, and otherwise as the file has them."""
    run = read_results(path)
    summary = recorded(path, run)
    with TemporaryDirectory(prefix="duetbench-") as scratch:
        try:
            _check_gradable(run)
            contents = _graded(path, data, Path(scratch), summary)
        except InputError as reason:
            note = (
                "These episodes were not graded again, so there is no strict verdict, cause "
                f"or state change to show. {_advice(reason)}"
            )
            records = [_as_recorded(episode) for episode in run.episodes]
            contents = Contents(
                replace(summary, notes=[note, *summary.notes]),
                dict(enumerate(map(result_of, records))),
                records.__getitem__,
            )
        yield contents


def _advice(error: InputError) -> str:
    """Of the ways to get the data, those that work for every command that makes a report."""
    if isinstance(error, MissingData):
        return "That needs the official data. Run `duet data fetch`, or set DUETBENCH_DATA."
    return str(error)


def _read(folder: RunFolder, suite: Suite | None, notes: list[str]) -> Contents:
    tally, latest = folder.empty_tally(), dict[tuple[str, int], Entry]()
    for entry in folder.entries():
        tally.add(entry)
        latest[entry.task_id, entry.trial] = entry
    entries = {entry.span[0]: entry for entry in latest.values()}
    summary = summarise(folder, tally)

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


def _with_changes(record: Record, suite: Suite) -> Record:
    """tau2-bench does not log what a call changed, so the calls are made again."""
    events = list(record.events)
    with suppress(InputError, ToolCrash):  # Its findings already say so.
        start = start_state(suite.domain, record.task)
        for call in replay(suite.domain, start, events, record.mode).calls:
            changes = tuple(call.before.diff(call.effect.state))
            events[call.step] = replace(call.stored, changes=changes)
    return record.model_copy(update={"events": tuple(events)})


def _check_gradable(run: TauRun) -> None:
    if not run.domain:
        raise InputError("The file is not of one known domain.")
    if not any(episode.task for episode in run.episodes):
        raise InputError("The file holds no episode together with its task.")


def _graded(path: Path, data: str | Path | None, scratch: Path, own: Summary) -> Contents:
    stored = open_stored(path, None, data)
    grade(path, data=data, out=scratch, no_judge=any(map(awaits_judge, stored.records)))
    contents = _read(RunFolder(scratch), stored.suite, [])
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


def _as_recorded(episode: TauEpisode) -> Record:
    source = episode.task or {}
    scenario = Scenario(wants="", text="\n\n".join(_texts(source.get("user_scenario"))))
    return Record.model_construct(
        id=episode.id,
        task_id=episode.task_id,
        trial=episode.trial,
        seed=episode.seed,
        mode=episode.mode,
        task=Task(id=episode.task_id or "?", customer=scenario, expect=(Outcome(),)),
        events=episode.events,
        judgments=episode.judgments,
        grade=Grade(reference=episode.verdict),
        usage=episode.usage,
        seconds=episode.seconds,
    )


def _texts(scenario: Any) -> Iterator[str]:
    """A τ scenario's words, for which no domain is needed."""
    if isinstance(scenario, str):
        yield encodable(scenario)
    elif isinstance(scenario, Mapping):
        for name, part in scenario.items():
            yield from () if name == "domain" else _texts(part)
