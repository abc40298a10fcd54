"""`duet init`: a working domain to edit."""

import datetime as dt
import json
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from string import Template
from typing import Annotated, Any, Literal

from duetbench._commands.output.console import say
from duetbench._core.errors import InputError, warn
from duetbench._domains.catalog import DOMAINS
from duetbench._runs.settings import Setting
from duetbench._tasks.authoring.documents import document_files, read_documents
from duetbench._tasks.authoring.domain import checked_spelling, read_policy
from duetbench._tasks.authoring.files import read_bytes
from duetbench._tasks.authoring.scaffold import scaffold
from duetbench._tasks.authoring.table_files import find_tables
from duetbench._tasks.authoring.tables import Declared, read_tables

_STARTER = Path(__file__).parents[1] / "_tasks" / "authoring" / "starter"
_BLANK_POLICY = (
    "# Policy\n\nLook a record up before you change it. Change only what is asked for.\n"
)
_AS_FLAGS = "For `duet init`, those settings are --dates, --decimal, --encoding, --text and --key."


def init(
    directory: Annotated[Path, Setting("The folder to write it in.", flagless=True)],
    *,
    tables: Annotated[
        Path | None,
        Setting(
            "Your own tables: a folder of CSV, TSV, xlsx, JSON or YAML, or one file.", flag="--from"
        ),
    ] = None,
    policy: Annotated[Path | None, Setting("Your policy, as Markdown or plain text.")] = None,
    documents: Annotated[
        Path | None, Setting("A folder of Markdown, text or JSON files for the agent to search.")
    ] = None,
    today: Annotated[
        str | None,
        Setting("The day of the tables and of every task, as YYYY-MM-DD. Default: today."),
    ] = None,
    dates: Annotated[
        Literal["day-first", "month-first"] | None,
        Setting("How to read 01/02/2024 where nothing in the file settles it."),
    ] = None,
    decimal: Annotated[
        Literal[".", ","] | None,
        Setting("The decimal mark, for reading 1.234 where nothing in the file settles it."),
    ] = None,
    encoding: Annotated[
        str | None, Setting("Of CSV, TSV and .txt files that are not Unicode, such as cp1252.")
    ] = None,
    text: Annotated[
        Sequence[str], Setting("Columns to keep as text, as TABLE.COLUMN.", several=True)
    ] = (),
    key: Annotated[
        Sequence[str], Setting("Columns that identify a row, as TABLE.COLUMN.", several=True)
    ] = (),
) -> Path:
    if not all("." in column for column in (*key, *text)):
        raise InputError("--key and --text take TABLE.COLUMN, as in members.email.")
    keys = dict(column.split(".", 1) for column in key)
    name = directory.resolve().name
    originals: dict[str, Path] = {}
    if tables is None:
        if documents or today or dates or decimal or text or keys or (encoding and not policy):
            raise InputError("Settings other than --policy need --from, which names the tables.")
        checked_spelling(dt.date.today(), None, None, encoding)
        contents = _starter(name)
    else:
        today = today or str(dt.date.today())
        spelling = checked_spelling(today, dates, decimal, encoding)
        declared = Declared(
            keys=keys, types=dict.fromkeys(text, str), spelling=spelling, encoding=encoding
        )
        places = {"policy": "policy.md", "data": "data", "documents": documents and "docs"}
        settings = {"today": today, "dates": dates, "decimal": decimal, "encoding": encoding}
        sources = find_tables(Path(), tables)
        contents = _fitted(name, sources, declared, {**places, **settings, "keys": keys})
        originals = {f"data/{file.name}": file for file in sources}
        originals |= _documents(documents, encoding) if documents else {}
        contents |= {target: read_bytes(file) for target, file in originals.items()}
    if policy is not None:
        contents["policy.md"] = read_policy(policy, encoding).encode()
        originals["policy.md"] = policy
    # A team's own file that is in its place already stays as it is.
    for target, original in originals.items():
        if (directory / target).resolve() == original.resolve():
            del contents[target]
    for file in _write(directory, contents):
        say(f"Wrote {file}")
    return directory


TAKES = init


def command(directory: Path) -> int:
    place = shlex.quote(f"./{directory}" if str(directory) in DOMAINS else str(directory))
    say(f"\nNext:\n  duet check {place}\n  duet run {place} --agent oracle --slips 0")
    say(f"  duet run {place} --agent PROVIDER/MODEL --customer PROVIDER/MODEL")
    return 0


def _starter(name: str) -> dict[str, bytes]:
    files = [file for file in sorted(_STARTER.rglob("*")) if file.is_file()]
    contents = {file.relative_to(_STARTER).as_posix(): file.read_bytes() for file in files}
    code = Template(contents.pop("domain.py.txt").decode()).substitute(name=json.dumps(name))
    return {"domain.py": code.encode(), **contents}


def _documents(place: Path, encoding: str | None) -> dict[str, Path]:
    read_documents([place], encoding)  # A bad one is refused before anything is written.
    return {f"docs/{name}{file.suffix}": file for file, name in document_files(place)}


def _fitted(
    name: str, sources: Sequence[Path], declared: Declared, settings: Mapping[str, Any]
) -> dict[str, bytes]:
    try:
        tables = read_tables(sources, declared)
    except InputError as error:
        raise InputError(f"{error} {_AS_FLAGS}" if "Domain" in str(error) else error) from None
    for warning in tables.warnings:
        warn(warning)
    python = {
        key: json.dumps(value, ensure_ascii=False) for key, value in settings.items() if value
    }
    if declared.types:
        python["types"] = "{" + ", ".join(f'"{column}": str' for column in declared.types) + "}"
    texts = scaffold(name, tables, python) | {"policy.md": _BLANK_POLICY}
    return {file: text.encode() for file, text in texts.items()}


def _write(folder: Path, contents: Mapping[str, bytes]) -> list[Path]:
    targets = {folder / name: content for name, content in contents.items()}
    try:
        for target in targets:
            if target.exists() or target.is_symlink():
                raise InputError(
                    f"{target} exists, and init overwrites nothing. Name a new folder."
                )
        for target in targets:
            target.parent.mkdir(parents=True, exist_ok=True)
        for target, content in targets.items():
            with target.open("xb") as file:
                file.write(content)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror or error}.") from None
    return list(targets)
