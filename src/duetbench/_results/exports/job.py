"""What every format is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from duetbench._results.folder.overrules import read_overrules
from duetbench._results.folder.run_folder import RunFolder
from duetbench._results.opening import StoredRun


@dataclass(frozen=True)
class Exported:
    """What `export` returns."""

    path: str
    episodes: int
    """How many went into it."""
    notes: Sequence[str] = ()

    def to_json(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        return dict(vars(self))


@dataclass(frozen=True)
class ExportJob:
    folders: Sequence[RunFolder]
    out: Path
    with_suite: Callable[[RunFolder], StoredRun]
    """Loads a run's suite. A format that can do without one then needs no domain or data."""
    mismatches: Callable[[StoredRun], Sequence[str]]
    """Grades a run again, and gives what `duet verify` would object to."""

    def verdict_note(self, verdict: str) -> str:
        if any(read_overrules(folder.path) for folder in self.folders):
            return f"It goes by the {verdict} verdict, as graded and not as overruled."
        return f"It goes by the {verdict} verdict."
