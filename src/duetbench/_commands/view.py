"""The report, as a file or as a site."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from duetbench._commands.gating import refuse_to_replace_results
from duetbench._commands.report import run_folder
from duetbench._commands.report_contents import of_folder, of_tau_results, version_of
from duetbench._core.errors import InputError
from duetbench._results.pages.contents import Contents
from duetbench._results.pages.document import single_file
from duetbench._results.scores.summary import Summary
from duetbench._system.atomic import replacing

if TYPE_CHECKING:
    from duetbench._results.pages.site import Site


def write_html(
    path: str | Path,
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
    refuse_to_replace_results(target, Path(path))
    with _opened(path, data) as read:
        contents = read()
        if summary:
            contents = replace(contents, summary=_completed(summary, contents.summary))
        try:
            with replacing(target) as file:
                file.writelines(piece.encode() for piece in single_file(contents))
        except OSError as error:
            raise InputError(
                f"Cannot write {target}: {error.strerror}. The results are untouched, and "
                f"`duet report {path} --html FILE` writes the report elsewhere."
            ) from None


@contextmanager
def site(path: str | Path, port: int = 0, data: str | Path | None = None) -> Iterator["Site"]:
    """The same report as a site on loopback, which follows a run that is still going."""
    from duetbench._results.pages.site import Site

    folder = run_folder(path)
    with _opened(path, data) as read:
        yield Site(read, lambda: version_of(folder) if folder else "final", port)


def _completed(given: Summary, read: Summary) -> Summary:
    """What only the caller can know: its requirements, and the runs that it looked at beside."""
    notes = [note for note in given.notes if not any(note in known for known in read.notes)]
    return replace(read, gate=given.gate, suspect=given.suspect, notes=[*read.notes, *notes])


@contextmanager
def _opened(path: str | Path, data: str | Path | None) -> Iterator[Callable[[], Contents]]:
    if folder := run_folder(path):
        yield of_folder(folder.path, data)
    else:
        with of_tau_results(Path(path), data) as contents:
            yield lambda: contents
