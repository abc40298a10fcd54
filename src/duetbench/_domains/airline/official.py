"""The official airline suite."""

import os
from dataclasses import replace
from typing import Any

from duetbench import InputError, Suite, Task
from duetbench._domains.airline.conduct import add_conduct_rules
from duetbench._domains.airline.domain import airline
from duetbench._domains.airline.generation.desk import desk
from duetbench._domains.airline.generation.policy import OFFICIAL
from duetbench._domains.airline.reordering import in_any_order
from duetbench._domains.airline.rows import departure_id
from duetbench._domains.quirks import quirks_of
from duetbench.kit import OfficialData


def official_suite(data: str | os.PathLike[str] | None) -> Suite:
    files = OfficialData(data, "airline")
    domain = airline.variant(
        policy=files.text("policy.md"), data=_tables(files), quirks=quirks_of("airline")
    )
    add_conduct_rules(domain, OFFICIAL)
    suite = files.suite(domain, adapt=lambda task: in_any_order(_with_departures(task)))
    maker = desk(domain.variant(quirks=()), OFFICIAL)
    return replace(suite, maker=maker)


def _with_departures(task: Task) -> Task:
    """Move the days of the flights in a task's data to their own table, as `_tables` does."""
    data = dict(task.data)
    for place, row in task.data.items():
        table, _, number = place.partition(".")
        if table == "flights" and isinstance(row, dict) and isinstance(row.get("dates"), dict):
            data[place] = {name: value for name, value in row.items() if name != "dates"}
            for date, day in row["dates"].items():
                data[f"departures.{departure_id(number, date)}"] = day
    return task.model_copy(update={"data": data})


def _tables(files: OfficialData) -> dict[str, Any]:
    """The database, with each flight's days moved to a table of their own."""
    tables: dict[str, Any] = files.load("db.json")
    try:
        tables["departures"] = [
            {"id": departure_id(number, date), **day}
            for number, flight in tables["flights"].items()
            for date, day in flight.pop("dates").items()
        ]
    except (KeyError, TypeError, AttributeError):
        path = files.folder / "db.json"
        raise InputError(f"{path} is damaged: it must list flights with their dates.") from None
    return tables
