"""`duet init`."""

from pathlib import Path

import pytest

from duetbench import load_suite
from tests.authoring import gym
from tests.authoring.conftest import write
from tests.authoring.test_tables import workbook


def assert_works(duet, folder):
    checked = duet("check", folder, "--json")
    assert (checked.status, checked.json["problems"]) == (0, [])
    for agent, score in (("oracle", 1), ("idle", 0)):
        ran = duet("run", folder, "--agent", agent, "--json")
        assert (ran.status, ran.json["scores"]["strict"]["pass_hat_k"]["1"]) == (0, score)
        assert ran.json["planned"] == 4 * len(load_suite(folder).tasks)


def test_the_example_works_untouched(duet):
    assert duet("init", 'my "first" desk').status == 0
    assert_works(duet, 'my "first" desk')


@pytest.mark.slow
@pytest.mark.parametrize(
    "files",
    [
        {Path(name).name: text for name, text in gym.FILES.items() if name.endswith(".csv")},
        {
            "Orders 2026.CSV": "Order #;Class;Placed;Total\n007;B;31.01.2026;1.250,50 €\n".encode(
                "cp1252"
            )
        },
        {
            "stock.xlsx": workbook(
                Items=[["id", "price"], [1, 2.5], [2, 1250.75]], Bins=[["id", "n"], [1, 1]]
            )
        },
        {
            "db.json": '{"users": {"u1": {"vip": true, "home": {"city": "Oslo"}}}}',
            "app.yaml": "on: no",
        },
        {"visits.tsv": "day\tguests\n2026-01-01\t3\n2026-01-01\t30\n"},
        {"people.csv": "email,country,db\nal@example.com,NO,1\njo@example.com,#1,2\n"},
        {"seats.csv": "id,guests\n1,300\n"},
    ],
    ids=lambda files: next(iter(files)),
)
def test_a_start_from_a_teams_files_works_untouched(duet, files):
    write({f"exports/{name}": content for name, content in files.items()})
    write({"rules.txt": "Be kind to Zoë.\r\n".encode("cp1252")})
    command = ("init", "shop", "--from", "exports", "--policy", "rules.txt")
    assert "--encoding '*.csv=cp1252'" in duet(*command).words
    assert duet(*command, "--encoding", "cp1252").status == 0
    for name in files:
        assert Path("shop/data", name).read_bytes() == Path("exports", name).read_bytes()
    assert load_suite("shop").domain.policy == "Be kind to Zoë.\n"
    assert_works(duet, "shop")


def test_an_ambiguous_table_writes_nothing_until_flags_settle_it(duet):
    write({"exports/shoes.csv": "id,size,sold\nA,8,01/02/2026\nA,9,01/02/2026\nB,M,01/02/2026\n"})
    command = ("init", "shop", "--from", "exports", "--text", "shoes.size", "--key", "shoes.size")
    refused = duet(*command)
    assert refused.status == 2
    assert "exports/shoes.csv, line 2" in refused.err
    assert "--dates" in refused.err
    assert not Path("shop").exists()
    assert duet(*command, "--dates", "day-first").status == 0
    assert_works(duet, "shop")


def test_the_types_and_settings_that_were_found_are_written_down(duet):
    rows = "id;day;fee;vip;n;note\nA;31.01.2026;1,50;No;46053;x\nB;01/02/2026;2;Yes;46054;\n"
    write(
        {
            "exports/rides.csv": rows,
            "exports/cars.json": '[{"id": 1, "a": "b"}, {"id": 2, "a": null}]',
        }
    )
    assert duet("init", "shop", "--from", "exports", "--type", "rides.n=date").status == 0
    code = Path("shop/domain.py").read_text(encoding="utf-8")
    for written in (
        'dates="day-first"',
        'decimal=","',
        '"rides": "id"',
        '"rides.day": dt.date',
        '"rides.fee": Decimal',
        '"rides.vip": bool',
        '"rides.n": dt.date',
        '"rides.note": str,',
        '"cars.a": str | None',
    ):
        assert written in code
    assert_works(duet, "shop")
    write({"shop/data/rides.csv": rows.replace("31.01.2026", "01/31/2026")})
    assert 'does not fit dates="day-first"' in duet("check", "shop").words


def test_nothing_is_overwritten(duet):
    write({"shop/policy.md": "Ours.", "shop/data/things.csv": "id,status\nA,open\nB,shut\n"})
    refused = duet("init", "shop")
    assert refused.status == 2
    assert "overwrites nothing" in refused.err
    assert not Path("shop/domain.py").exists()
    assert duet("init", "shop", "--from", "shop/data", "--policy", "shop/policy.md").status == 0
    assert Path("shop/policy.md").read_text(encoding="utf-8") == "Ours."
    assert_works(duet, "shop")


def test_a_folder_of_documents_and_the_day_come_along(duet):
    write({"things.csv": "id,status\nA,open\nB,shut\n", "book/Fees/v1.2.md": "# Fees\n\nNone."})
    command = ("init", "shop", "--from", "things.csv", "--today", "2026-06-15")
    assert "as documents" in duet(*command, "--policy", "book").words
    assert duet(*command, "--documents", "book").status == 0
    suite = load_suite("shop")
    assert [document.id for document in suite.documents] == ["Fees/v1.2"]
    assert 'today="2026-06-15"' in Path("shop/domain.py").read_text(encoding="utf-8")
    assert_works(duet, "shop")
