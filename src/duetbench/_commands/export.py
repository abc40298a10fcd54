"""`duet export`: runs in another tool's format."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from duetbench._commands.report import require_run_folder
from duetbench._core.episode.suite import Suite
from duetbench._core.errors import InputError, suggest
from duetbench._domains.catalog import Named
from duetbench._results.folder.overrules import read_overrules
from duetbench._results.folder.run_folder import RunFolder
from duetbench._results.scores.tally import headline_basis, result_of
from duetbench._results.tau.leaderboard import KS
from duetbench._runs.stored_run import open_stored
from duetbench._system.atomic import replacing

_OWN_OPTIONS = {
    "tau2": (),
    "sft": ("side", "verdict", "conduct"),
    "csv": (),
    "leaderboard": ("model_name", "model_organization", "organization", "email"),
}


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


def export(
    *paths: str | Path,
    format: Literal["tau2", "sft", "csv", "leaderboard"],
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
    folders = [require_run_folder(path) for path in paths]
    try:
        if format == "csv":
            return _sheet(folders, target)
        if format == "leaderboard":
            return _leaderboard(folders, target, data, options)
        stored = open_stored(paths[0], domain, data)
        if format == "sft":
            from duetbench._results.exports.sft import export_sft

            count, used = export_sft(stored, target, **options), "strict"
        else:
            count, used = (
                stored.write_tau2(target),
                headline_basis(stored.suite.official),
            )
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror or error}.") from None
    notes = [_verdict_used(used, folders)]
    if format == "sft" and not count:
        notes.append("No episode was chosen. Try --verdict any or --conduct any.")
    return Exported(str(out), count, notes)


def _check(format: str, options: dict[str, Any], runs: int, out: Path) -> None:
    if format not in _OWN_OPTIONS:
        raise InputError(f"There is no export format {format!r}. {suggest(format, _OWN_OPTIONS)}")
    if stray := [name for name in options if name not in _OWN_OPTIONS[format]]:
        raise InputError(f"--{stray[0].replace('_', '-')} does not apply to --format {format}.")
    if not runs:
        raise InputError("Name the run folder to export.")
    if runs > 1 and format in ("tau2", "sft"):
        raise InputError(f"--format {format} takes one run folder, not {runs}.")
    empty_folder = format == "leaderboard" and out.is_dir() and not any(out.iterdir())
    if out.exists() and not empty_folder:
        raise InputError(f"{out} exists, and an export overwrites nothing. Choose another --out.")


def _verdict_used(name: str, folders: Sequence[RunFolder]) -> str:
    overruled = any(read_overrules(folder.path) for folder in folders)
    return f"It goes by the {name} verdict" + ", as graded and not as overruled" * overruled + "."


def _sheet(folders: Sequence[RunFolder], out: Path) -> Exported:
    from duetbench._results.exports.csv import row, sheet

    rows = []
    for folder in folders:
        overrules = read_overrules(folder.path)
        for record in folder.records():
            rows.append(row(str(folder.path), result_of(record), overrules.get(record.id)))
    with replacing(out) as file:
        file.write(sheet(rows))
    unplayed = sum(sum(folder.manifest.planned.values()) for folder in folders) - len(rows)
    note = f"{unplayed} planned episodes were never played, and have no row."
    return Exported(str(out), len(rows), [note] if unplayed else [])


def _leaderboard(
    folders: Sequence[RunFolder], out: Path, data: str | Path | None, names: dict[str, Any]
) -> Exported:
    from duetbench._commands.submitting import Submitter, write_submission

    by = Submitter(**names)
    count = write_submission(folders, out, by, data)
    notes = [_verdict_used("reference", folders)]
    if (trials := folders[0].manifest.setup.trials) < max(KS):
        notes.append(f"The leaderboard asks for {max(KS)} trials a task, and this has {trials}.")
    if not (by.model_organization and by.organization and by.email):
        notes.append(
            "Before you submit it, fill in the organizations and the email, or export to a new "
            "--out with --model-organization, --organization and --email."
        )
    return Exported(str(out), count, notes)
