import datetime as dt
import json
from decimal import Decimal
from typing import Annotated

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from duetbench import Call, Domain, InputError, Row, Unordered
from duetbench._core.world.db import commit
from duetbench._core.world.diff import diff
from duetbench._core.world.domain import ToolCrash
from duetbench._core.world.marks import canonical, marks_of
from duetbench.kit import Change
from tests.support.gym import DATA, FREEZE, GymDb, Member, gym


def test_a_call_gives_a_new_state_and_its_field_level_difference():
    after = gym.call(gym.state, FREEZE).state
    assert gym.state.diff(after) == [
        Change(("members", "M1", "status"), "active", "frozen"),
        Change(("app", "shows"), "active", "frozen"),
    ]
    assert gym.open(gym.state).members["M1"].status == "active"


def test_a_refusal_rolls_back_what_the_tool_had_written():
    effect = gym.call(gym.state, Call("refund", {"payment_id": "P1", "amount": 26}))
    assert (effect.error, effect.text) == (True, "Error: That is more than was paid.")
    assert effect.state is gym.state


def test_a_row_that_leaks_out_of_a_transaction_changes_nothing():
    db = gym.open(gym.state)
    member = db.members["M1"]
    member.classes.append("yoga")
    state = commit(db)
    member.classes.append("boxing")
    assert gym.open(state).members["M1"].classes == ["yoga"]
    assert gym.open(gym.state).members["M1"].classes == []


def test_a_bug_in_a_tool_is_not_a_refusal():
    with pytest.raises(ToolCrash, match="share_cost raised ZeroDivisionError"):
        gym.call(gym.state, Call("share_cost", {"people": 0}))


def test_an_ill_typed_write_is_a_bug_in_the_tool():
    domain = Domain("bad", db=GymDb, data=DATA)

    @domain.tool
    def spoil(db):
        db.members["M1"].status = "melted"

    with pytest.raises(ToolCrash, match="status"):
        domain.call(domain.state, Call("spoil"))


def test_the_clock_and_counters_live_in_the_state():
    db = gym.open(gym.state)
    assert (db.today, db.next_number("receipt")) == (dt.date(2026, 12, 25), 1)
    later = commit(db)
    assert gym.open(later).next_number("receipt") == 2
    assert gym.open(gym.state).next_number("receipt") == 1
    assert gym.state.diff(later) == []


KEYS = st.sampled_from(["M1", "M2", "M3", "M4"])
EDITS = st.tuples(
    st.sampled_from(["put", "remove", "commit"]), KEYS, st.sampled_from(["Ana", "Cy"])
)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(EDITS, max_size=12))
def test_tables_behave_as_plain_dictionaries_do(edits):
    names, db = {"M1": "Ana", "M2": "Bo"}, gym.open(gym.state)
    for edit, key, name in edits:
        if edit == "commit":
            db = gym.open(commit(db))
        elif edit == "remove" and key in names:
            del names[key]
            db.members.remove(key)
        elif edit == "put":
            row = db.members.get(key) or db.members.add(Member(member_id=key, name=name))
            row.name = names[key] = name
        assert {member.member_id: member.name for member in db.members} == names
        found = {member.member_id for member in db.members.where(name="Ana")}
        assert found == {key for key, name in names.items() if name == "Ana"}


def test_the_exact_difference_tells_two_from_two_point_zero_and_true():
    assert [c.path for c in diff({"a": 2, "b": 1, "c": [1]}, {"a": 2.0, "b": True, "c": [1]})] == [
        ("a",),
        ("b",),
    ]


class Swap(Row):
    old: Annotated[list[str], Unordered(paired="new")] = []
    new: list[str] = []
    legs: list[str] = []
    price: Decimal = Decimal(0)
    details: str = ""


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ({"old": ["a", "b"], "new": ["x", "y"]}, {"old": ["b", "a"], "new": ["y", "x"]}, True),
        ({"old": ["a", "b"], "new": ["x", "y"]}, {"old": ["b", "a"], "new": ["x", "y"]}, False),
        ({"legs": ["a", "b"]}, {"legs": ["b", "a"]}, False),
        ({"price": "25"}, {"price": "25.0"}, True),
        ({"price": 71.96000000000001}, {"price": 71.96}, True),
        ({"price": 71.96}, {"price": 71.97}, False),
        ({"details": '{"a": 1, "b": 2}'}, {"details": '{"b":2.0,"a":1}'}, True),
        ({"details": "25"}, {"details": "25.0"}, False),
    ],
)
def test_marks_say_which_values_are_equivalent(first, second, same):
    marks = marks_of(Swap)
    assert (not list(diff(canonical(first, marks), canonical(second, marks)))) is same


def test_a_schema_comes_from_the_signature_and_the_docstring():
    spec = gym.tools["get_member"].spec
    assert spec.description == "Look a member up."
    assert spec.parameters == {
        "type": "object",
        "properties": {"member_id": {"type": "string", "description": "Starts with M."}},
        "required": ["member_id"],
    }


@pytest.mark.parametrize(
    "arguments", [{}, {"people": "2"}, {"people": 2.5}, {"people": 2, "more": 1}, "[1]"]
)
def test_bad_arguments_are_a_tool_error(arguments):
    assert gym.call(gym.state, Call("share_cost", arguments)).error


def test_a_whole_float_is_an_integer():
    assert gym.call(gym.state, Call("share_cost", {"people": 2.0})).text == "15.0"


@pytest.mark.parametrize("text", ['{"a": NaN}', '{"a": 1e999}', '{"a": "\\ud800"}', "[" * 9999])
def test_arguments_that_could_not_be_stored_stay_text(text):
    assert Call.parse("tool", text).arguments == text


def test_a_result_is_json():
    result = json.loads(gym.call(gym.state, Call("refund", {"payment_id": "P1", "amount": 5})).text)
    assert (result["date"], result["refunded"]) == ("2026-12-01", "5")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"member.M1": {"status": "frozen"}}, "Did you mean 'members'"),
        ({"members.M11": {"status": "frozen"}}, "no such row. Did you mean 'M1'"),
        ({"members.M1": {"state": "frozen"}}, "state: Extra inputs"),
    ],
)
def test_a_misspelt_change_is_an_error(changes, message):
    with pytest.raises(InputError, match=message):
        gym.state.patched(changes)


def test_bad_data_names_the_table_and_row():
    with pytest.raises(InputError, match="Row 1 of table 'members': name: Field required"):
        gym.variant(data={"members": [{"member_id": "M1"}]}).state  # noqa: B018
    with pytest.raises(InputError, match="two rows with the key 'M1'"):
        gym.variant(data={"members": DATA["members"] * 2}).state  # noqa: B018
