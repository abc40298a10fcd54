"""Warnings about likely typing errors in tables, such as `m4` for the id `M4`."""

import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping

from duetbench._tasks.authoring import names
from duetbench._tasks.authoring.nodes import Node, distinct, loosely
from duetbench._tasks.authoring.sheets import Sheet

_MOST_CHOICES = 30
"""A column with more values than this holds names or prose, and not a choice such as a status."""


def near_misses(
    sheets: Mapping[str, Sheet], keys: Mapping[str, str | None], texts: Collection[str]
) -> Iterator[str]:
    """Values that differ only slightly from an id, or from another value of their column.

    `texts` are the `table.column`s to look at. Each gets at most one warning.
    """
    owners = _owners(keys)
    for table, sheet in sheets.items():
        for name, nodes in sheet.columns.items():
            if (column := f"{table}.{name}") not in texts or name == keys[table]:
                continue
            values, (owner, key) = distinct(nodes), owners.get(name, (table, ""))
            if ids := distinct(sheets[owner].columns.get(key, [])):
                found = _unlinked(values, ids, owner)
            else:
                found = _two_spellings(values)
            for node, problem in found:
                yield f"{node.source} {node.line}: {column} is {node}, {problem}"
                break


def lost_keys(
    sheets: Mapping[str, Sheet], keys: Mapping[str, str | None], inferred: Iterable[str]
) -> Iterator[str]:
    """Warns where a first column such as `Appt ID` is not the key, for a blank or a repeat."""
    owners = _owners(keys)
    for table in inferred:
        name, nodes = next(iter(sheets[table].columns.items()), ("", []))
        if keys[table] in (None, name) or not names.is_id(name) or name in owners:
            continue
        first = distinct(nodes)
        for node in nodes:
            if first.get(str(node.value)) is not node:
                yield (
                    f"{node.source} {node.line}: {table}.{name} is "
                    f"{'empty' if node.blank else f'{node} again'}, so rows are looked up by "
                    f"{keys[table]} and not by it. Correct it, or give Domain "
                    f'keys={{"{table}": "{keys[table]}"}}.'
                )
                break


def _owners(keys: Mapping[str, str | None]) -> dict[str, tuple[str, str]]:
    """Each key's table and column, by the name that other tables use for it: `member_id`."""
    return {names.qualified(table, key): (table, key) for table, key in keys.items() if key}


def _unlinked(
    values: Mapping[str, Node], ids: Collection[str], table: str
) -> Iterator[tuple[Node, str]]:
    alike = {loosely(key): key for key in ids}
    for text, node in values.items():
        if text not in ids and (key := alike.get(loosely(text))):
            yield node, f"and {table} has {key!r}, so a look-up will miss it. Write them alike."


def _two_spellings(values: Mapping[str, Node]) -> Iterator[tuple[Node, str]]:
    first: dict[str, Node] = {}
    for text, node in values.items() if len(values) <= _MOST_CHOICES else ():
        alike = unicodedata.normalize("NFKC", text).casefold().rstrip(".")
        if (other := first.setdefault(alike, node)) is not node:
            advice = "Tools take these for different values. Write them alike."
            yield node, f"and {other} on line {other.line}. {advice}"
