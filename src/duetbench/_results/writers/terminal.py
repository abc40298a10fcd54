"""Sections for the terminal."""

from collections.abc import Iterable, Iterator

import rich.table
from rich.console import Group, RenderableType
from rich.padding import Padding

from duetbench._results.writers.sections import INTERVAL, Note, Section, Table
from duetbench._results.writers.text import plain

_COLOURS = {None: "", "pass": "green", "fail": "red"}
"""Every other tone is yellow."""


def for_terminal(sections: Iterable[Section]) -> RenderableType:
    return Group(*(piece for section in sections for piece in _pieces(section)))


def _pieces(section: Section) -> Iterator[RenderableType]:
    """A blank line follows each table, and the notes that end a section."""
    for part in section.parts:
        if isinstance(part, Note):
            colour = _COLOURS.get(part.tone, "yellow")
            text = plain(str(part), f"bold {colour}" if part.strong else colour)
            yield Padding.indent(text, 2) if part.indented else text
        else:
            if part.about:
                yield plain(f"{part.title}: {part.about}")
            yield from (_table(part), "")
    if section.parts and isinstance(section.parts[-1], Note):
        yield ""


def _table(table: Table) -> RenderableType:
    drawn = rich.table.Table(box=None, pad_edge=False, header_style="bold")
    for index, name in enumerate(table.columns):
        remark = table.remarks and index == len(table.columns) - 1
        style = "dim" if remark or name == INTERVAL else "bold" if index == table.main else ""
        is_figure = index > 0 and not remark
        drawn.add_column(
            plain(name), justify="right" if is_figure else "left", style=style, overflow="fold"
        )
    for row in table.rows:
        drawn.add_row(*map(plain, row.cells))
    return drawn
