"""`duet check` on the suites that users meet."""

from dataclasses import replace
from functools import cache

import pytest

import duetbench
from duetbench import Call, InputError
from tests.support import gym
from tests.support.outside import shared


@cache
def official(domain):
    return duetbench.check(domain, suite="official", data=shared("official"))


def having(domain, kind):
    return {problem.task_id for problem in official(domain).problems if problem.kind == kind}


def ids(*numbers):
    return set(map(str, numbers))


@pytest.mark.slow
@pytest.mark.parametrize("domain", ["telecom", "airline", "retail"])
def test_the_built_in_suites_are_clean(duet, domain):
    ran = duet("check", domain, "--json")
    assert (ran.status, ran.json["problems"], ran.json["untried_tools"]) == (0, [], [])


@pytest.mark.slow
def test_what_an_idle_agent_passes_under_the_reference_verdict_is_listed():
    assert having("airline", "idle_passes") == ids(
        0, 1, 2, 4, 5, 6, 9, 10, 13, 26, 27, 28, 31, 34, 36, 38, 41, 43, *range(45, 50)
    )
    assert having("retail", "idle_passes") == ids(10, 12, 25, 50, 57, 65)
    assert having("retail", "rests_on_words") == ids(24, 62, 67, 68, 105)
    assert having("telecom", "idle_passes") == set()


@pytest.mark.slow
def test_the_failing_steps_of_official_solutions_are_found():
    assert having("retail", "failed_write") == ids(64, 105)
    assert having("retail", "failed_read") == ids(2, 3, 4, 35, 37, 38, 39, 46, 47, 54, 55, 67, 68)
    assert all(p.erratum for p in official("retail").problems if p.kind == "failed_write")
    assert having("airline", "failed_write") == having("telecom", "failed_write") == set()


def test_only_the_tickets_without_the_top_up_are_unknowable():
    tasks = duetbench.load_suite("telecom", "official", data=shared("official")).select()
    silent = {
        task.id
        for task in tasks
        if "GB" not in task.ticket and any(call.name == "refuel_data" for call in task.solution)
    }
    assert silent
    assert having("telecom", "unknowable") == silent
    assert having("airline", "unknowable") == having("retail", "unknowable") == set()


def test_the_official_telecom_policy_has_the_agent_pay_on_the_customers_phone():
    details = [p.detail for p in official("telecom").warnings if p.kind == "wrong_side"]
    assert any(detail.startswith("make_payment") for detail in details)


@pytest.mark.slow
def test_the_report_is_short_and_grouped_and_known_defects_do_not_fail_the_command(duet):
    ran = duet("check", "retail", "--suite", "official", "--data", shared("official"))
    assert ran.status == 0
    assert "Known: A write in the solution fails (2) 64 step 7:" in ran.words
    assert "The order is still pending." in ran.words
    assert len(ran.out.splitlines()) < 30


@pytest.mark.parametrize("domain", ["telecom", "airline", "retail"])
def test_every_error_of_the_release_is_known(domain):
    assert official(domain).known
    assert official(domain).errors == []


def test_another_problem_in_a_task_with_a_known_one_is_an_error():
    suite = duetbench.load_suite("retail", "official", data=shared("official"))
    task = suite.tasks["64"]
    wrong = Call("cancel_pending_order", {"order_id": "#W0", "reason": "no longer needed"})
    outcome = task.expect[0].model_copy(update={"solution": (*task.solution, wrong)})
    tasks = {"64": task.model_copy(update={"expect": (outcome,)})}
    edited = replace(suite, tasks=tasks, splits={})
    found = [p for p in duetbench.check(edited).problems if p.kind == "failed_write"]
    assert [problem.level for problem in found] == ["known", "error"]
    assert duetbench.check(replace(edited, release="not the release")).known == []


def test_a_split_that_names_a_missing_task_is_a_clear_error():
    suite = replace(gym.suite(), splits={"base": ["gone"]})
    with pytest.raises(InputError, match="Split 'base' names the task 'gone', which the suite"):
        duetbench.check(suite)
