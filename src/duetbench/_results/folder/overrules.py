"""`overrules.jsonl`: verdicts that a person set aside. Lines are only ever added."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import to_json

from duetbench._core.episode.task import Outcome
from duetbench._core.errors import InputError, explain
from duetbench._grading.verdict import Verdict

FILE = "overrules.jsonl"
FORMAT = 1
"""Each line states its format, since any release may add a line to an older run."""


class _Line(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    format: int = FORMAT


class Overrule(_Line):
    """One ruling on one episode's verdict."""

    episode: str
    """The episode's id."""
    task_id: str
    trial: int
    verdict: Verdict
    """None withdraws the overrule before it."""
    original: Verdict
    """The headline verdict that grading gave."""
    reason: str
    author: str | None = None
    at: str
    """When, in ISO 8601."""
    accepted: Outcome | None = None
    """The episode's end state, where it was taken as a further outcome of the task."""
    follows: str | None = None
    """The episode whose accepted outcome this one reached too."""


def read_overrules(folder: Path) -> dict[str, Overrule]:
    """The overrules in force in a run folder, by episode id."""
    latest = {overrule.episode: overrule for overrule in history(folder)}
    return {episode: one for episode, one in latest.items() if one.verdict is not None}


def history(folder: Path) -> Iterator[Overrule]:
    """Every overrule and withdrawal, oldest first."""
    path = folder / FILE
    for number, line in enumerate(path.read_bytes().splitlines() if path.is_file() else (), 1):
        if not line.strip():
            continue
        try:
            if (written_in := _Line.model_validate_json(line).format) > FORMAT:
                raise InputError(
                    f"{path} holds overrules in format {written_in}, and this duetbench reads up "
                    f"to {FORMAT}. Upgrade duetbench."
                )
            yield Overrule.model_validate_json(line)
        except ValidationError as error:
            raise InputError(
                f"Line {number} of {path} is damaged: {explain(error)} Remove that line."
            ) from None


def append_overrules(folder: Path, overrules: Iterable[Overrule]) -> None:
    fields = (one.model_dump(mode="json", exclude_defaults=True) for one in overrules)
    lines = b"".join(to_json({"format": FORMAT, **one}) + b"\n" for one in fields)
    with (folder / FILE).open("a+b") as file:
        if file.tell():
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":  # An editor may have dropped the last newline.
                lines = b"\n" + lines
        file.write(lines)
        file.flush()
        os.fsync(file.fileno())
