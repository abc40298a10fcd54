"""The export formats. A new one is a file in this folder, and its name and row here."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from duetbench._results.exports import csv, leaderboard, sft, tau2
from duetbench._results.exports.job import Exported


@dataclass(frozen=True)
class Format:
    export: Callable[..., Exported]
    """Takes an `ExportJob`, and as keywords those of its options that the user gave."""
    options: tuple[str, ...] = ()
    """The options of `duet export` that only this format takes."""
    several_runs: bool = False
    fills_folder: bool = False
    """Whether --out may be an empty folder that exists."""


FormatName = Literal["tau2", "sft", "csv", "leaderboard"]

FORMATS: dict[FormatName, Format] = {
    "tau2": Format(tau2.export),
    "sft": Format(sft.export, ("side", "verdict", "conduct")),
    "csv": Format(csv.export, several_runs=True),
    "leaderboard": Format(
        leaderboard.export,
        ("model_name", "model_organization", "organization", "email"),
        several_runs=True,
        fills_folder=True,
    ),
}
