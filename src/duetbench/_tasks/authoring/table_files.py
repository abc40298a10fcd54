"""From a file of each kind to its sheets."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from duetbench._core.errors import InputError
from duetbench._tasks.authoring import names
from duetbench._tasks.authoring.files import Encoding, find, read_text, shown
from duetbench._tasks.authoring.nodes import Node
from duetbench._tasks.authoring.parsing import parse_json, parse_yaml
from duetbench._tasks.authoring.sheets import Line, Sheet, check_size, from_grid, from_tree

_SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".yaml", ".yml")
_OTHER_WORKBOOKS = (".xls", ".xlsm", ".xlsb", ".ods", ".numbers")


def find_tables(home: Path, pattern: str | Path) -> list[Path]:
    """With workbooks of other kinds, so that they are refused and do not just go missing."""
    if not (found := find(home, pattern, (*_SUFFIXES, *_OTHER_WORKBOOKS))):
        raise InputError(
            f"There are no tables at {shown(home / pattern)}: no CSV, TSV, xlsx, JSON or YAML file."
        )
    return found


def read_sheets(path: Path, encoding: Encoding = None) -> list[Sheet]:
    name, file, suffix = names.identifier(path.stem), shown(path), path.suffix.lower()
    if suffix == ".xlsx":
        from duetbench._tasks.authoring.workbooks import read_workbook

        return read_workbook(path)
    if suffix not in (*_SUFFIXES, ".txt"):
        raise InputError(f"{file} is not CSV, TSV, xlsx, JSON or YAML. Save it as one of those.")
    text = read_text(path, encoding)
    if suffix == ".json" and text.strip():
        return from_tree(name, parse_json(text, file))
    if suffix in (".yaml", ".yml"):
        if documents := parse_yaml(text, file):
            rows = Node(documents, documents[0].source, 1)
            return from_tree(name, rows if len(documents) > 1 else documents[0])
    elif lines := list(_lines(text, file, suffix)):
        return [from_grid(name, lines, ragged=False)]
    raise InputError(f"{file} is empty. A table needs at least the names of its columns.")


def _lines(text: str, file: str, suffix: str) -> Iterator[Line]:
    if told := re.match(r'(?i)"?sep=(.)"?[,;\t ]*(?=\n)', text):
        text = text[told.end() :]
    separator = told[1] if told else _separator(text, file, suffix)
    rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    source, begins, count = f"{file}, line", 1, 0
    try:
        for row in rows:
            if any(cell.strip() for cell in row):
                check_size(Node(None, source, begins), count, len(row))
                count += 1
                yield [Node(_content(cell), source, begins, "cell") for cell in row]
            begins = rows.line_num + 1
    except csv.Error as error:
        raise Node(None, source, begins).error(
            f"not CSV: {error}. A value that opens with a quote must end with one, and a quote "
            "inside it is written twice."
        ) from None


def _separator(text: str, file: str, suffix: str) -> str:
    """The one that gives most of the first rows one width. A tab is seldom part of a value."""
    even = {}
    for mark in "\t,;|":
        widths = Counter[int]()
        with suppress(csv.Error):
            rows = csv.reader(io.StringIO(text[:100_000]), delimiter=mark, skipinitialspace=True)
            widths.update(len(row) for row in islice(rows, 100) if len(row) > 1)
        even[mark] = max(widths.values(), default=0)
    best, second, *_ = sorted(even, key=lambda mark: -even[mark])
    if suffix == ".tsv" and even["\t"]:
        return "\t"
    if not even[best]:
        return ","  # One column.
    if best != "\t" and even[best] == even[second]:
        raise InputError(
            f"{file} may be separated by {best!r} or by {second!r}. Say which in a first line, "
            f"such as: sep={second}"
        )
    return best


def _content(cell: str) -> str | None:
    """Databases export a missing value as \\N, and `="007"` is how Excel is made to keep zeros."""
    text = cell.strip()
    if text.startswith('="') and text.endswith('"'):
        return text[2:-1]
    return None if text == "\\N" else text
