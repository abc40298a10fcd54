"""Notes and tables as plain data. No text here is escaped: that is each writer's job."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

Tone = Literal["pass", "fail", "ungraded", "warning", "note"]
Filter = Mapping[str, str]
"""Picks episodes in the HTML report's list, as in `{"cause": "wrong_argument"}`."""

INTERVAL = "95% interval"
_TASKS_NAMED = 5


@dataclass(frozen=True)
class Note:
    text: str
    tone: Tone | None = None
    strong: bool = False
    indented: bool = False
    label: str = ""
    """With `tasks`: what kind of note on those tasks this is, such as an erratum."""
    tasks: Sequence[str] = ()

    def __str__(self) -> str:
        """For formats that cannot link to the tasks, and so name the first few."""
        if not self.tasks:
            return self.text
        named = ", ".join(self.tasks[:_TASKS_NAMED])
        if named[:1].isdigit():  # A bare number does not read as a name.
            named = f"task {named}" if len(self.tasks) == 1 else f"tasks {named}"
        if len(self.tasks) > _TASKS_NAMED:
            named += f" and {len(self.tasks) - _TASKS_NAMED} more"
        return f"{self.label} ({named}): {self.text}"


@dataclass(frozen=True)
class Row:
    """The first cell names the row. Only the HTML report shows more than the cells."""

    cells: Sequence[str]
    share: float | None = None
    """Drawn as a bar, or as a point within its `interval`."""
    interval: tuple[float, float] | None = None
    link: Filter | None = None
    meaning: str | None = None


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Row]
    title: str = ""
    about: str = ""
    link: Filter | None = None
    main: int | None = None
    """The column to read first."""
    remarks: bool = False
    """Whether the last column holds sentences, where the others hold figures."""


@dataclass(frozen=True)
class Section:
    """The terminal leaves out `title` and `about`, so the parts must make sense without them."""

    parts: Sequence[Note | Table]
    title: str = ""
    about: str = ""
    drawn_as: Literal["tables", "causes", "breakdowns", "doubts"] = "tables"
    """Which of the HTML report's layouts it gets."""
