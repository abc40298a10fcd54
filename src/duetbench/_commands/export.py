"""`duet export`: runs in another tool's format."""

from pathlib import Path
from typing import Any, Literal

from duetbench._commands.verify import verify_run
from duetbench._core.episode.suite import Suite
from duetbench._core.errors import InputError, suggest
from duetbench._domains.catalog import Named
from duetbench._results.exports.formats import FORMATS, FormatName
from duetbench._results.exports.job import Exported, ExportJob
from duetbench._results.opening import open_folder
from duetbench._runs.stored_run import with_suite


def export(
    *paths: str | Path,
    format: FormatName,
    out: str | Path,
    side: Literal["agent", "customer"] | None = None,
    verdict: Literal["pass", "fail", "any"] | None = None,
    conduct: Literal["clean", "any"] | None = None,
    model_name: str | None = None,
    model_organization: str | None = None,
    organization: str | None = None,
    email: str | None = None,
    data: str | Path | None = None,
    domain: Named | Suite | None = None,
) -> Exported:
    """Write run folders in another format. `data` and `domain` are as for `grade`.

    `sft` takes the `side` (agent) of episodes with that strict `verdict` (pass) and `conduct`
    (clean). `leaderboard` takes the names and the address, and one run for each domain.
    """
    chosen: dict[str, Any] = {"side": side, "verdict": verdict, "conduct": conduct}
    chosen |= {"model_name": model_name, "model_organization": model_organization}
    chosen |= {"organization": organization, "email": email}
    options, target = {name: value for name, value in chosen.items() if value}, Path(out)
    _check(format, options, len(paths), target)
    if FORMATS[format].several_runs:
        domain = None  # Each run has its own.
    job = ExportJob(
        [open_folder(path) for path in paths],
        target,
        with_suite=lambda folder: with_suite(folder, domain, data),
        mismatches=lambda stored: verify_run(stored).mismatches,
    )
    try:
        return FORMATS[format].export(job, **options)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror or error}.") from None


def _check(format: FormatName, options: dict[str, Any], runs: int, out: Path) -> None:
    if format not in FORMATS:
        raise InputError(f"There is no export format {format!r}. {suggest(format, FORMATS)}")
    if stray := [name for name in options if name not in FORMATS[format].options]:
        raise InputError(f"--{stray[0].replace('_', '-')} does not apply to --format {format}.")
    if not runs:
        raise InputError("Name the run folder to export.")
    if runs > 1 and not FORMATS[format].several_runs:
        raise InputError(f"--format {format} takes one run folder, not {runs}.")
    empty_folder = FORMATS[format].fills_folder and out.is_dir() and not any(out.iterdir())
    if out.exists() and not empty_folder:
        raise InputError(f"{out} exists, and an export overwrites nothing. Choose another --out.")
