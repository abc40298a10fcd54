"""Verdicts where a call is spelt otherwise, comes out otherwise, or only a quirk lets it work."""

import datetime as dt
from decimal import Decimal
from itertools import count
from uuid import UUID

import pytest
from pydantic import BaseModel

import duetbench
from duetbench import Call, InputError, Suite, ToolError
from duetbench._grading.grade import grade
from tests.support import gym
from tests.support.logs import converse, graded

HAND_OFF = Call("call_manager", {"summary": "A hard case."})
TICKET = "12345678-1234-5678-1234-56781234abcd"


class Slot(BaseModel):
    at: dt.time
    seats: int = 1


def suite_with(function, kind="write", **expect):
    domain = gym.gym.variant()
    domain.tool(kind=kind)(function)
    task = gym.task(expect=expect)
    return Suite.of(domain, [task]), task


def outcome(verdicts):
    first = verdicts.findings[0] if verdicts.strict != 1 else None
    return verdicts.strict, first and first.party, first and first.kind


@pytest.mark.parametrize(
    ("hint", "written", "same", "other"),
    [
        (dt.datetime, "2026-12-25 10:00", "2026-12-25T10:00:00.000", "2026-12-25T10:01"),
        (dt.datetime, "2026-12-25T10:00Z", "2026-12-25T11:00+01:00", "2026-12-25T10:00+01:00"),
        (dt.datetime | None, dt.datetime(2026, 12, 25, 10), "2026-12-25T10:00", None),
        (dt.time, "09:30", "09:30:00", "21:30"),
        (dt.timedelta, "PT90M", "PT1H30M", "PT1H"),
        (Decimal, 5, "5.00", "5.01"),
        (UUID, TICKET.upper(), TICKET.replace("-", ""), TICKET.replace("a", "b")),
        (str, 7, "7", "07"),
        (set[int], [9, 1], [1, 9, 9], [1]),
        (list[Slot], [{"at": "09:30"}], [{"at": "09:30:00", "seats": 1}], [{"at": "09:31"}]),
    ],
)
def test_arguments_match_by_value(hint, written, same, other):
    def book(db, value: hint):
        """Book something."""

    pattern = [Call("book", {"value": written})]
    for expect, verdicts in ({"calls": pattern}, [1, 0]), ({"never": pattern}, [0, 1]):
        suite, task = suite_with(book, solution=[gym.FREEZE], **expect)
        sent = (Call("book", {"value": value}) for value in (same, other))
        assert [graded(suite, task, gym.FREEZE, call).strict for call in sent] == verdicts


def test_a_value_that_no_call_can_have_is_refused():
    task = gym.task(expect={"never": [Call("refund", {"amount": "lots"})]})
    with pytest.raises(InputError, match="No call of refund can match"):
        duetbench.run(gym.suite(task), agent="idle")


def test_a_hand_off_in_a_solution_is_expected_with_any_note():
    refusal, handed = "I cannot change that.", Call("call_manager", {"summary": "Other words."})
    for writes in [], [gym.FREEZE]:
        task = gym.task(expect={"solution": [*writes, HAND_OFF]})
        assert graded(gym.suite(task), task, *writes, handed).strict == 1
        left_out = graded(gym.suite(task), task, *writes, refusal)
        assert outcome(left_out) == (0, "agent", "missing_handoff")


def test_what_a_hand_off_writes_is_expected_too():
    def escalate(db):
        """Hand over, and note it."""
        db.members["M1"].classes = ["escalated"]

    suite, task = suite_with(escalate, "handoff", solution=[Call("escalate")])
    assert graded(suite, task, Call("escalate")).strict == 1


def test_a_write_that_a_replay_loses_is_no_pass_and_no_failure_of_the_agent():
    calls = count()

    def charge(db):
        """Works only once."""
        if next(calls):
            raise ToolError("No such hold.")
        db.payments["P1"].amount += 1

    suite, task = suite_with(charge, solution=[gym.FREEZE])
    log = converse(suite, task, gym.FREEZE, Call("charge"))
    assert outcome(grade(suite, task, log)) == (None, "task", "replay_mismatch")
    banned = gym.task(expect={"solution": [gym.FREEZE], "never": ["charge"]})
    assert outcome(grade(suite, banned, log)) == (0, "agent", "forbidden_call")


@pytest.mark.parametrize(("field", "verdict"), [("name", None), ("note", 1)])
def test_a_stamp_of_the_time_counts_unless_its_field_is_ignored(field, verdict):
    ticks = count()

    def stamp(db):
        """Freeze, and note when."""
        db.members["M1"].status = "frozen"
        setattr(db.members["M1"], field, f"at {next(ticks)}")
        return db.members["M1"]

    suite, task = suite_with(stamp, solution=[Call("stamp")])
    assert graded(suite, task, Call("stamp")).strict == verdict


def test_a_run_is_refused_if_a_solution_cannot_be_repeated():
    ticks = count()

    def stamp(db):
        """Note when."""
        db.members["M1"].name = f"at {next(ticks)}"

    suite, _ = suite_with(stamp, solution=[Call("stamp")])
    with pytest.raises(InputError, match=r"members\.M1\.name another value each time"):
        duetbench.run(suite, agent="oracle")


def test_a_solution_that_changes_with_the_day_is_the_tasks_fault():
    today = ["Monday"]

    def stamp(db):
        """Note the day."""
        db.members["M1"].name = today[0]

    suite, task = suite_with(stamp, solution=[Call("stamp")])
    assert graded(suite, task, Call("stamp")).strict == 1
    today[0] = "Tuesday"
    assert outcome(graded(suite, task, Call("stamp"))) == (None, "task", "replay_mismatch")


@pytest.mark.slow
def test_a_tool_that_was_mended_since_does_not_pass_an_episode_in_which_it_did_nothing():
    mended = []

    def pause(db):
        """Freeze."""
        if mended:
            db.members["M1"].status = "frozen"

    suite, _ = suite_with(pause, changes={"members.M1": {"status": "frozen"}})
    moves = iter([Call("pause"), Call("done")])
    duetbench.run(suite, agent=lambda view: next(moves), mode="no-user", trials=1, out="run")
    mended.append(True)
    (again,) = duetbench.grade("run", domain=suite).episodes
    assert outcome(again) == (None, "task", "replay_mismatch")


@pytest.mark.parametrize(("only_with_quirk", "verdict"), [(True, 0), (False, 1)])
def test_a_quirk_decides_whether_a_call_took_place(only_with_quirk, verdict):
    def charge(db):
        """Charge a fee."""
        if bool(db.quirks) != only_with_quirk:
            raise ToolError("Not now.")
        db.payments["P1"].amount += 1

    suite, task = suite_with(charge, solution=[gym.FREEZE])
    suite = Suite.of(suite.domain.variant(quirks=["a bug"]), [task])
    assert graded(suite, task, gym.FREEZE, Call("charge")).strict == verdict


def test_a_state_with_many_written_rows_differs_in_just_those_that_do():
    state, states = gym.gym.state, []
    for number in range(400):
        state = state.patched({f"members.N{number % 300}": {"name": str(number)}})
        states.append(state)
    for old, new in (0, 399), (63, 64), (127, 128), (255, 256), (250, 350), (399, 10):
        rows = [states[index].dump()["members"] for index in (old, new)]
        unlike = {key for key in rows[0] | rows[1] if rows[0].get(key) != rows[1].get(key)}
        assert {change.path[1] for change in states[old].diff(states[new])} == unlike
    assert state.keys("members") == ["M1", "M2", *(f"N{number}" for number in range(300))]
