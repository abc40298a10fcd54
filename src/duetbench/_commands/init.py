"""`duet init`: a working domain to edit."""

import datetime as dt
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from string import Template
from typing import Any

from duetbench._core.errors import InputError, warn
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
    folder: Path,
    *,
    tables: Path | None = None,
    policy: Path | None = None,
    documents: Path | None = None,
    today: str | None = None,
    dates: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    text: Sequence[str] = (),
    keys: Mapping[str, str] | None = None,
) -> list[Path]:
    """Write a domain into a folder, and return the new files. Nothing is ever overwritten.

    `tables` is a folder or file to start from, and `text` lists its `table.column`s that are text.
    The other settings are those of `Domain`.
    """
    name = folder.resolve().name
    originals: dict[str, Path] = {}
    if tables is None:
        if documents or today or dates or decimal or encoding or text or keys:
            raise InputError("Settings other than --policy need --from, which names the tables.")
        contents = _starter(name)
    else:
        today = today or str(dt.date.today())
        spelling = checked_spelling(today, dates, decimal, encoding)
        declared = Declared(
            keys=keys or {}, types=dict.fromkeys(text, str), spelling=spelling, encoding=encoding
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
        if (folder / target).resolve() == original.resolve():
            del contents[target]
    return _write(folder, contents)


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
