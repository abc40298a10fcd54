"""`duet init`."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from duetbench._core.errors import InputError

Many = Annotated[tuple[str, ...], Parameter(consume_multiple=True, show_default=False)]


def init(
    directory: Path,
    /,
    *,
    tables: Annotated[Path | None, Parameter(name="--from")] = None,
    policy: Path | None = None,
    documents: Path | None = None,
    today: str | None = None,
    dates: Literal["day-first", "month-first"] | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    text: Many = (),
    key: Many = (),
) -> int:
    """Write a working domain to edit. Nothing is overwritten.

    Parameters
    ----------
    directory
        The folder to write it in.
    tables
        Start from your own tables: a folder of CSV, TSV, xlsx, JSON or YAML files, or one file.
    policy
        Your policy, as Markdown or plain text.
    documents
        A folder of Markdown, text or JSON files for the agent to search.
    today
        The day of the tables, as YYYY-MM-DD, on which every task takes place. Default: today.
    dates
        How to read 01/02/2024 where nothing in the file settles it.
    decimal
        The decimal mark, for reading 1.234 where nothing in the file settles it.
    encoding
        Of files that are neither Unicode nor Windows-1252.
    text
        Columns to keep as text, as TABLE.COLUMN.
    key
        Columns that identify a row, as TABLE.COLUMN.
    """
    from duetbench._commands import init as initialising
    from duetbench._commands.cli.console import say, warnings_shown
    from duetbench._domains.catalog import DOMAINS

    if not all("." in column for column in (*key, *text)):
        raise InputError("--key and --text take TABLE.COLUMN, as in members.email.")
    with warnings_shown():
        files = initialising.init(
            directory,
            tables=tables,
            policy=policy,
            documents=documents,
            today=today,
            dates=dates,
            decimal=decimal,
            encoding=encoding,
            text=text,
            keys=dict(column.split(".", 1) for column in key),
        )
    for file in files:
        say(f"Wrote {file}")
    place = shlex.quote(f"./{directory}" if str(directory) in DOMAINS else str(directory))
    say(f"\nNext:\n  duet check {place}\n  duet run {place} --agent oracle --slips 0")
    say(f"  duet run {place} --agent PROVIDER/MODEL --customer PROVIDER/MODEL")
    return 0
