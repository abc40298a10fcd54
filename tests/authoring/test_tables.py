"""Tables as people save them."""

import datetime as dt
import io
import zipfile
from decimal import Decimal
from pathlib import Path
from typing import Literal

import openpyxl
import pytest

from duetbench import Call, Db, Domain, InputError, Row, Table
from duetbench._tasks.authoring import limits
from tests.authoring.conftest import write

CLEAN = """\
id,name,day,price,zip,paid_up
T1,Zoë,2026-01-31,1250.50,01234,yes
T2,Al,2026-02-01,3,90210,no
"""
ROWS = [
    ["T1", "Zoë", dt.date(2026, 1, 31), Decimal("1250.50"), "01234", True],
    ["T2", "Al", dt.date(2026, 2, 1), Decimal("3.00"), "90210", False],
]
HEADER = ["id", "name", "day", "price", "zip", "paid_up"]


def workbook(formats=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell, spelling in (formats or {}).items():
            sheet[cell].number_format = spelling
    book.save(file := io.BytesIO())
    return file.getvalue()


def column(load, name, *values, **settings):
    rows = "".join(f'T{number},"{value}"\n' for number, value in enumerate(values))
    return [getattr(row, name) for row in load(f"id,{name}\n{rows}", **settings).things]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("Al", "A\0l"),
        CLEAN.replace("ë", "e\u0308").replace("\n", "\r"),
        "sep=|\n" + CLEAN.replace(",", "|"),
        CLEAN.replace(",", ";").replace("1250.50", "1.250,50 €").replace(";3;", ";3,00 €;"),
        CLEAN.replace("1250.50", '"$1,250.50"'),
        "Things, as of today\n\nExported by:,Al\n"
        + CLEAN.replace("\nT2", "\n,,,\nT2")
        + "Total,,,1253.5,,\n",
        CLEAN.replace("id,name,day,price,zip,paid_up", " ID ,Name,DAY,Price ($),Zip,Paid Up"),
        CLEAN.replace("2026-01-31", "31/01/2026").replace("2026-02-01", "01/02/2026"),
        CLEAN.replace("2026-01-31", "1/31/26").replace("2026-02-01", "2/1/26"),
        CLEAN.replace("2026-01-31", '"Jan 31st, 2026"').replace("2026-02-01", "01-Feb-26"),
        CLEAN.replace("yes", "TRUE").replace("no", "FALSE").replace("01234", '="01234"'),
        "," + CLEAN.replace("T1", "0,T1").replace("T2", "1,T2"),
    ],
)
def test_a_csv_file_reads_like_the_clean_one(load, content):
    assert [row.model_dump() for row in load(content).things] == [
        dict(zip(HEADER, row, strict=True)) for row in ROWS
    ]


def test_excels_dates_floats_and_padded_numbers(load):
    rows = [
        ["Things"],
        [],
        ["Id", "Day", "Price", "Zip", "Weight"],
        [1001.0, dt.datetime(2026, 1, 31), 0.1 + 0.2, 1234, 1.234],
    ]
    content = workbook({"D4": "00000"}, Notes=[["Read me"]], Sheet1=rows)
    assert load(content, "things.xlsx").things["1001"].model_dump() == {
        "id": "1001",
        "day": dt.date(2026, 1, 31),
        "price": Decimal("0.30"),
        "zip": "01234",
        "weight": Decimal("1.234"),
    }


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("all.xlsx", workbook(Things=[["id", "n"], ["A", 1]], Others=[["id", "n"], ["B", 2]])),
        ("all.json", '{"things": {"A": {"n": 1}}, "others": [{"id": "B", "n": 2}]}'),
        ("all.yaml", "things:\n  A: &a {n: 1}\nothers:\n- {<<: *a, id: B, n: 2}"),
    ],
    ids=lambda value: value[:8],
)
def test_one_file_can_hold_several_tables(load, name, content):
    db = load(content, name)
    assert (db.things["A"].n, db.others["B"].n) == (1, 2)


def test_yaml_and_json_tables_keep_what_was_typed_and_may_nest(load):
    text = "- {id: 007, country: NO, slot: 1:30, tags: [a, b], home: {floor: 2, since: 2020-05-01}}"
    row = load(text, "things.yaml").things["007"]
    assert (row.country, row.slot, row.tags) == ("NO", "1:30", ["a", "b"])
    assert (row.home.floor, row.home.since) == (2, dt.date(2020, 5, 1))
    assert load('[{"id": 1, "bay": "12", "n": 3}]', "things.json").things[1].bay == "12"
    assert load('[{"id": "1", "bay": "12", "n": "3"}]', "things.json").things[1].n == 3


@pytest.mark.parametrize(
    ("name", "written", "expected"),
    [
        (
            "fee",
            ["(12.50)", "1 234.5", "USD 3", "n/a"],
            [Decimal("-12.5"), Decimal("1234.5"), 3, None],
        ),
        ("weight", ["1.234", "0.5"], [Decimal("1.234"), Decimal("0.5")]),
        ("weight", ["1.234", "0,5"], [1234, Decimal("0.5")]),
        ("fee", ["$1,200", "$12,34,567.50"], [1200, Decimal("1234567.5")]),
        ("refunded", ["", ""], [0, 0]),
        ("store_credit", ["2.5", ""], [Decimal("2.5"), 0]),
        ("credit_limit", ["2.5", ""], [Decimal("2.5"), None]),
        ("day", ["46053"], [dt.date(2026, 1, 31)]),
        ("steps_per_day", ["46053"], [46053]),
        ("locker", ["007", "12"], ["007", "12"]),
        ("order_id", ["1001.0", "1002.0"], ["1001", "1002"]),
        ("plan", ["5 GB", "10 GB"], ["5 GB", "10 GB"]),
        ("start_date", ["46053", "20260201"], [dt.date(2026, 1, 31), dt.date(2026, 2, 1)]),
        ("born", ["31.12.55", "01.02.30"], [dt.date(1955, 12, 31), dt.date(2030, 2, 1)]),
        (
            "seen",
            ["2026-01-31T23:30:00-01:00", "31/01/2026 1:05 PM"],
            [dt.datetime(2026, 2, 1, 0, 30), dt.datetime(2026, 1, 31, 13, 5)],
        ),
    ],
)
def test_a_columns_values(load, name, written, expected):
    assert column(load, name, *written) == expected


@pytest.mark.parametrize(
    ("value", "setting", "meant"),
    [
        ("01/02/2024", {"dates": "day-first"}, dt.date(2024, 2, 1)),
        ("01/02/2024", {"dates": "month-first"}, dt.date(2024, 1, 2)),
        ("1.234", {"decimal": "."}, Decimal("1.234")),
        ("1.234", {"decimal": ","}, 1234),
    ],
)
def test_an_ambiguous_value_is_refused_until_a_setting_decides(load, value, setting, meant):
    with pytest.raises(InputError) as error:
        column(load, "x", value)
    ((name, choice),) = setting.items()
    for words in ("things.csv, line 2", repr(value), f'{name}="{choice}"'):
        assert words in str(error.value)
    assert column(load, "x", value, **setting) == [meant]


def test_another_column_of_the_file_can_settle_it(load):
    row = load("id;a;b;c;d\nT1;01/02/2024;31/01/2024;1.234;0,5\n").things["T1"]
    assert (row.a, row.c) == (dt.date(2024, 2, 1), 1234)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "id,n\nA,1\nB,2\nC,#REF!\n",
            "line 4: things.n is '#REF!', but its other values are numbers",
        ),
        (
            "id,day\nA,2026-01-01\nB,2026-02-30\nC,2026-01-03\n",
            "line 3: things.day is '2026-02-30'",
        ),
        ("id,fee\nA,$1\nB,2 €\n", "both"),
        ("id,n\nA,1\nA,2\n", "line 3: id 'A' is also on line 2"),
        ("id,n\nA,1\n,2\n", "line 3: this row has no id"),
        ("id,name\nA,Smith, Jo\nB,Al\n", "line 2: 'Jo' is in column 3, which has no name"),
        ("id,a,b\nA,1\n", "line 2: this row has 2 of the header's 3 values"),
        ('id,name\nA,"Jo\nB,Al\n', "line 2: not CSV"),
        ("id,Name,name \nA,b,c\n", "two columns are named 'name'"),
        ("A,2026-01-01\nB,2026-01-02\n", "Begin the table with a header row"),
        ("id,n\n1.23457E+15,1\n", "digits are lost"),
        ("id,name\nA,Иванов\n".encode("cp1251"), "line 2: .* UTF-8, or give Domain its encoding"),
        (CLEAN.encode("cp1252"), 'line 2: .* encoding="cp1252"'),
        (CLEAN.encode("utf-16-le"), "Save the file as UTF-8"),
        ("id,name\nA,Иванов\n".encode("utf-16-le"), "UTF-16 without .* Save the file as UTF-8"),
        ("", "is empty"),
    ],
)
def test_a_broken_table_is_refused_with_its_line(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


@pytest.mark.parametrize("saved", ["cp850", "utf-8-sig", "utf-16"])
def test_a_named_encoding_gives_way_to_a_byte_order_mark(load, saved):
    assert load(CLEAN.encode(saved), encoding="cp850").things["T1"].name == "Zoë"


@pytest.mark.parametrize("name", ["Zoë", "Łódź"])  # Only the first decodes as Windows-1252.
def test_a_named_encoding_never_garbles_a_utf_8_file(load, name):
    with pytest.raises(InputError, match="files as UTF-8, and remove its `encoding`"):
        load(f"id,name\nA,{name}\n".encode(), encoding="cp1252")
    rows = f"- {{id: A, name: {name}}}".encode()
    assert load(rows, "things.yaml", encoding="cp1252").things["A"].name == name


def test_the_fixes_that_messages_name_work(load):
    assert column(load, "size", "8", "10", "M", types={"things.size": str}) == ["8", "10", "M"]
    assert load("id,n\nA,1\nA,2\n", keys={"things": "n"}).things["2"].id == "A"
    assert (
        load("id,name\nA,Иванов\n".encode("cp1251"), encoding="cp1251").things["A"].name == "Иванов"
    )
    with pytest.raises(InputError, match=r"Did you mean 'things\.size'"):
        column(load, "size", "8", types={"things.sise": str})


def test_a_formula_without_a_result_is_not_taken_for_empty(load):
    with pytest.raises(InputError, match="row 2: the formula in B2 has no saved result"):
        load(workbook(Sheet=[["id", "n"], ["A", "=1+1"]]), "things.xlsx")


def test_keys_are_found(load):
    assert load("owner_id,Thing No\nM1,7\n").things.keys() == ["7"]
    assert load("owner_id,sku\nM1,X\nM1,Y\n").things.keys() == ["X", "Y"]
    assert load("a_id,b_id\n1,1\n1,2\n2,1\n").things.keys() == ["1", "2", "3"]
    assert load("wifi: yes\nbars: 3\n", "phone.yaml").phone.wifi is True


@pytest.mark.parametrize(
    ("written", "stated"),
    [
        (2, 2),
        (Decimal("2.50"), 2.5),
        (True, True),
        ("007", "007"),
        (dt.date(2026, 1, 2), "2026-01-02"),
    ],
)
def test_an_empty_column_takes_what_a_tool_puts_into_it(written, stated):
    write({"things.csv": "id,spare,count\nA,,0\n"})
    domain = Domain("shop", data=Path("things.csv").absolute())

    @domain.tool
    def fill(db):
        db.things["A"].spare = written
        db.things["A"].count += Decimal("0.5")

    end = domain.call(domain.state, Call("fill")).state
    assert domain.open(end).things["A"].spare == written
    expected = domain.state.patched({"things.A": {"spare": stated, "count": 0.5}})
    assert not expected.diff(end, equivalent=True)


def test_a_tool_adds_a_row_by_its_fields_and_free_text_can_be_ignored():
    write({"things.csv": "id,count,reason\n"})
    domain = Domain("shop", data=Path("things.csv").absolute(), ignored=["things.reason"])

    @domain.tool
    def make(db, count: int, reason: str):
        return db.things.add(id=db.next_number("thing"), count=count, reason=reason)

    first, reworded, other = (
        domain.call(domain.state, Call("make", {"count": count, "reason": reason})).state
        for count, reason in ((2, "Broken."), (2, "It broke."), (3, "Broken."))
    )
    assert not first.diff(reworded, equivalent=True)
    assert [change.where for change in first.diff(other, equivalent=True)] == ["things.1.count"]


def test_a_declared_class_wins_and_the_other_columns_are_still_inferred(load):
    class Item(Row):
        sku: str
        grade: Literal["new", "used"]
        bay: str
        colours: list[str] = []
        stock: int = 5

    class Shop(Db):
        things = Table(Item, key="sku")

    row = load(
        "SKU,Grade,Bay,Colours,Stock,Added\nX,NEW,12,red; blue,,2026-01-02\n", db=Shop
    ).things["X"]
    assert isinstance(row, Item)
    assert (row.grade, row.bay, row.colours, row.stock) == ("new", "12", ["red", "blue"], 5)
    assert row.added == dt.date(2026, 1, 2)
    with pytest.raises(
        InputError, match=r"line 2: things\.grade cannot be 'usde'\. Did you mean 'used'"
    ):
        load("sku,grade,bay\nX,usde,1\n", db=Shop)
    with pytest.raises(InputError, match=r"no column for Item\.grade\. Did you mean 'grde'"):
        load("sku,grde,bay\nX,new,1\n", db=Shop)


def zip_bomb():
    with zipfile.ZipFile(
        file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(limits.UNPACKED_BYTES + 1))
    return file.getvalue()


def alias_bomb():
    levels = (f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]\n" for n in range(1, 12))
    return "l0: &l0 [a]\n" + "".join(levels)


@pytest.mark.parametrize(
    ("name", "content", "limit"),
    [
        ("t.csv", lambda: "x" * (limits.FILE_BYTES + 1), "20 MB"),
        ("t.csv", lambda: "id\n" + "a\n" * (limits.ROWS + 1), "100,000 rows"),
        ("t.csv", lambda: "a," * limits.COLUMNS + "a\n", "500 columns"),
        ("t.xlsx", zip_bomb, "100 MB"),
        ("t.yaml", alias_bomb, "2,000,000 values"),
        ("t.yaml", lambda: "[" * 100_000, "32 levels"),
        ("t.json", lambda: "[" * 100_000, "32 levels"),
        (
            "t.yaml",
            lambda: "- &a0 [x]\n" + "".join(f"- &a{n + 1} [*a{n}]\n" for n in range(99)),
            "32 levels",
        ),
    ],
)
def test_what_is_beyond_a_limit_is_refused(load, name, content, limit):
    with pytest.raises(InputError, match=f"limit of {limit}"):
        load(content(), name)


def warnings_about(caplog, files, **settings):
    write({f"data/{name}": text for name, text in files.items()})
    assert Domain("shop", data=Path("data").absolute(), **settings).state
    return caplog.messages


@pytest.mark.parametrize("other", ["Ended", "ended.", "\uff45nded"])
def test_a_status_in_two_spellings_is_warned_of(caplog, other):
    (warning,) = warnings_about(caplog, {"rides.csv": f"id,status\nA,ended\nB,open\nC,{other}\n"})
    assert f"rides.csv, line 4: rides.status is '{other}', and 'ended' on line 2" in warning


@pytest.mark.parametrize(("second", "problem"), [("", "empty"), ("RX1", "'RX1' again")])
def test_a_first_column_of_ids_that_is_not_the_key_is_warned_of(caplog, second, problem):
    files = {"prescriptions.csv": f"Rx #,Patient No\nRX1,007\n{second},008\n"}
    assert not warnings_about(caplog, files, keys={"prescriptions": "patient_no"})
    (warning,) = warnings_about(caplog, files)
    assert f"line 3: prescriptions.rx_no is {problem}, so rows are looked up by patient_" in warning


def test_a_first_column_of_another_tables_ids_may_repeat(caplog):
    files = {"orders.csv": "id,name\nO1,Al\n", "lines.csv": "order_id,item\nO1,pen\nO1,ink\n"}
    assert not warnings_about(caplog, files)


def test_a_declared_type_says_that_letter_case_is_meant(caplog):
    files = {"rides.csv": "id,unit\nA,Mb\nB,MB\n"}
    assert not warnings_about(caplog, files, types={"rides.unit": str})


def test_an_id_that_lost_its_zeros_in_another_table_is_warned_of(caplog):
    files = {"patients.csv": "id,name\n007,Al\n", "visits.csv": "id,patient_id\nV1,99\nV2,7\n"}
    (warning,) = warnings_about(caplog, files)
    assert "line 3: visits.patient_id is '7', and patients has '007'" in warning


def test_dates_without_a_today_are_warned_of(caplog):
    assert not warnings_about(caplog, {"things.csv": CLEAN}, today="2026-12-25")
    (warning,) = warnings_about(caplog, {"things.csv": CLEAN})
    assert "db.today is 2025-01-01" in warning


def test_an_old_workbook_among_the_tables_is_not_passed_over(caplog):
    with pytest.raises(InputError, match=r"old\.xls is not CSV"):
        warnings_about(caplog, {"things.csv": CLEAN, "old.xls": "x"})


def test_a_missing_table_is_named_with_those_that_there_are(load):
    with pytest.raises(AttributeError, match=r"no table 'thing'.* Did you mean 'things'"):
        _ = load(CLEAN).thing
