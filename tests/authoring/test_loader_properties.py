"""However a table is saved, it is read as it was meant or refused: never misread, never a crash."""

import csv
import datetime as dt
import io
import json
from contextlib import suppress
from decimal import Decimal

import pytest
import yaml
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from duetbench import InputError, load_suite
from tests.authoring import gym
from tests.authoring.conftest import write
from tests.authoring.test_tables import workbook

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],
    max_examples=150,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)

COLUMNS = {
    "thing_id": st.integers(0, 9999).map("{:04}".format),
    "note": st.text('abcNOé ,;"\n:#', max_size=8).map(str.strip),
    "day": st.dates(dt.date(1990, 1, 1), dt.date(2040, 1, 1)),
    "unit_price": st.decimals(-99_999, 9_999_999, places=2),
    "weight": st.decimals(0, 2_000, places=3),
    "visits": st.integers(0, 20_000),
    "active": st.booleans(),
}
tables = st.lists(
    st.tuples(*COLUMNS.values()).map(lambda row: dict(zip(COLUMNS, row, strict=True))),
    min_size=1,
    max_size=5,
    unique_by=lambda row: row["thing_id"],
)
DATES = {
    "%Y-%m-%d": None,
    "%d/%m/%Y": "day-first",
    "%m/%d/%y": "month-first",
    "%d.%m.%Y": None,
    "%b %d, %Y": None,
    "%Y/%m/%d 00:00": None,
}


@st.composite
def saved_as_csv(draw, rows):
    """The file, and the settings that say how it is spelt."""

    def pick(*choices):
        return draw(st.sampled_from(choices))

    point, group = pick((".", ""), (".", ","), (",", ""), (",", "."), (",", "\xa0"), (".", "'"))
    dates, money = pick(*DATES), pick("{}", "${}", "{} €", "EUR {}")
    yes, no = pick(("yes", "no"), ("TRUE", "FALSE"), ("Y", "N"))

    def number(value):
        return f"{value:,}".translate({ord(","): group, ord("."): point})

    heading = pick(str, str.upper, lambda name: f" {name.replace('_', ' ').title()} ")
    lines = pick([], [["Export"], []], [["Made by:", "Al"], [""] * 7])
    lines = [*lines, list(map(heading, rows[0]))]
    for row in rows:
        key, note, day, price, weight, visits, active = row.values()
        numbers = money.format(number(price)), number(weight), number(visits)
        lines += [
            [key, note, day.strftime(dates), *numbers, yes if active else no],
            *pick([], [[]]),
        ]
    csv.writer(
        text := io.StringIO(),
        delimiter=pick(*",;\t"),
        lineterminator=pick("\n", "\r\n"),
        quoting=pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL),
    ).writerows(lines)
    encoding = pick("utf-8", "utf-8-sig", "utf-16", "cp1252")
    settings = {"encoding": encoding} if encoding == "cp1252" else {}
    return text.getvalue().encode(encoding), settings | {
        "decimal": point,
        "dates": DATES[dates],
        "latest_year": 2040,
    }


def read(db):
    return [row.model_dump() for row in db.things]


@pytest.mark.slow
@seeded
@given(tables, st.data())
def test_a_csv_file_is_read_as_meant_or_called_ambiguous(load, rows, data):
    content, spelling = data.draw(saved_as_csv(rows))
    assert read(load(content, **spelling)) == rows
    try:
        outcome = read(load(content, encoding=spelling.get("encoding")))
    except InputError as error:
        outcome = str(error)
    assert outcome == rows or "which may be" in outcome


@pytest.mark.slow
@settings(seeded, max_examples=40)
@given(tables)
def test_json_yaml_and_xlsx_agree(load, rows):
    plain = [{k: float(v) if isinstance(v, Decimal) else v for k, v in r.items()} for r in rows]
    grid = [list(plain[0]), *(list(row.values()) for row in plain)]
    assert read(load(json.dumps(plain, default=str), "things.json")) == rows
    assert read(load(yaml.safe_dump(plain), "things.yaml")) == rows
    assert read(load(workbook(Sheet=grid), "things.xlsx")) == rows


@st.composite
def damaged(draw, text):
    scraps = st.sampled_from(
        [*"\"',;:-[]{}&*!#\t\n\\.0\x07²", "", "null", "<<", "*a", "&a ", ": ", "- "]
    )
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + draw(scraps) + text[start + draw(st.integers(0, 12)) :]
    return text


SAMPLES = {
    "things.csv": gym.FILES["gym/data/payments.csv"],
    "things.json": '[{"id": 1, "tags": ["a"], "at": {"day": "1/2/26"}}, {"id": 2, "fee": 1.5}]',
    "things.yaml": "A: {tags: [a], at: {day: 2026-01-02}}\nB:\n  fee: 1.5\n  tags: []\n",
}


@settings(seeded, max_examples=200)
@given(st.sampled_from(list(SAMPLES)), st.data())
def test_a_damaged_table_never_crashes_the_reader(load, name, data):
    with suppress(InputError):
        load(data.draw(damaged(SAMPLES[name])), name)


@pytest.mark.slow
@seeded
@given(damaged(f"{gym.LATE_REFUND}---\nid: recent-too\n{gym.RECENT_REFUND}"))
def test_a_damaged_task_is_read_or_refused_with_its_line(text):
    write(gym.FILES | {"gym/tasks/late.yaml": text})
    try:
        outcome = load_suite("gym").name
    except InputError as error:
        outcome = str(error).partition(" line ")[0]
    assert outcome in ("builtin", "gym/tasks/late.yaml,")
