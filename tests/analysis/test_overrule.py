import shutil
from pathlib import Path

import pytest

import duetbench
from duetbench import Call, InputError
from duetbench._commands.compare import compare
from duetbench._commands.overrule import overrule
from duetbench._grading.accepting import without_refused_calls
from duetbench._tasks.checks.solutions import require_sound
from duetbench._tasks.task_files import read_tasks
from tests.analysis.runs import NOTHING, REFUND, RIGHT, edit_lines, run, suite
from tests.support import gym
from tests.support.outside import shared
from tests.support.running import records

IN_PARTS = [Call("refund", {"payment_id": "P1", "amount": n}) for n in (2, 3)]
PLANS = {"a": [REFUND, IN_PARTS, NOTHING, IN_PARTS[:1]], "b": [REFUND, RIGHT, RIGHT, RIGHT]}
SUITE = suite(PLANS)


def scores(path="run"):
    return {name: s.pass_hat_k[1] * 8 for name, s in duetbench.report(path).scores.items()}


def test_an_overrule_stands_beside_the_original_and_can_be_withdrawn(duet):
    run("run", PLANS)
    stored = Path("run/episodes.jsonl").read_bytes()
    episode = next(r.id for r in records("run") if (r.task_id, r.trial) == ("a", 2))
    assert duet("overrule", "run", episode, "--verdict", "pass", "--reason", "Fine.").status == 0
    assert scores() == {"strict": 3, "overruled": 4}
    assert "overruled 1 verdict" in duet("report", "run").words
    first = Path("run/overrules.jsonl").read_bytes()
    duet("overrule", "run", "a:2", "--withdraw", "--reason", "It was not.", "--author", "QA")
    assert scores() == {"strict": 3}
    assert Path("run/overrules.jsonl").read_bytes().startswith(first)
    assert Path("run/episodes.jsonl").read_bytes() == stored
    listed = duet("overrule", "run", "--json").json
    assert [(one["original"], one["verdict"]) for one in listed] == [(0, 1), (0, None)]


def test_gates_comparisons_and_exports_say_which_verdict_they_use(duet):
    run("run", PLANS)
    shutil.copytree("run", "plain")
    overrule("run", "a:0", verdict="pass", reason="Fine.")
    graded = duet("report", "run", "--require", "pass^1>=0.5")
    assert (graded.status, "without overrules" in graded.words) == (1, True)
    ruled = duet("report", "run", "--require", "overruled.pass^1>=0.5", "--json")
    assert (ruled.status, ruled.json["gate"]["requirements"][0]["verdict"]) == (0, "overruled")
    assert compare("run", "plain").difference == 0
    assert "A has overrules" in compare("run", "plain").notes[0]
    assert compare("run", "plain", verdict="overruled").difference == 1 / 8
    exported = duetbench.export("run", format="tau2", out="run.json.txt", domain=SUITE)
    assert "not as overruled" in exported.notes[0]


def test_an_accepted_end_state_holds_for_every_trial_that_reached_it_and_for_later_runs():
    run("run", PLANS)
    done = overrule("run", "a:0", accept=True, reason="A refund will do.", domain=SUITE)
    assert [(one.trial, bool(one.follows)) for one in done.added] == [(0, False), (1, True)]
    assert scores() == {"strict": 3, "overruled": 5}
    later = gym.suite(*read_tasks(Path(done.tasks_file)))
    assert run("later", PLANS, later).headline.pass_hat_k[1] == 5 / 8

    with pytest.raises(InputError, match="Withdraw that"):
        overrule("run", "a:1", withdraw=True, reason="No.", domain=SUITE)
    overrule("run", "a:0", withdraw=True, reason="It will not.", domain=SUITE)
    assert scores() == {"strict": 3}
    assert [len(task.expect) for task in read_tasks(Path(done.tasks_file))] == [1, 1]


def test_a_ruling_on_a_trial_outranks_an_accepted_outcome():
    run("run", PLANS)
    overrule("run", "a:0", accept=True, reason="Fine.", domain=SUITE)
    overrule("run", "a:1", verdict="fail", reason="Rude.", domain=SUITE)
    overrule("run", "a:3", accept=True, reason="Less will do.", domain=SUITE)
    assert scores()["overruled"] == 5
    overrule("run", "a:1", withdraw=True, reason="Not so rude.", domain=SUITE)
    assert scores()["overruled"] == 6


def test_an_accepted_outcome_keeps_the_facts_that_were_told_and_names_the_rest():
    tasks = suite("a", expect={"solution": RIGHT, "says": ["5 dollars", "30 days"]})
    run("run", {"a": [REFUND]}, tasks, words="You get 5 dollars.")
    done = overrule("run", "a:0", accept=True, reason="Fine.", domain=tasks)
    assert (done.added[0].accepted.says, done.waived) == (("5 dollars",), ["says: 30 days"])


def test_doing_nothing_cannot_be_accepted():
    run("run", {"a": [NOTHING]}, words="One moment.")
    with pytest.raises(InputError, match="does nothing"):
        overrule("run", "a:0", accept=True, reason="Fine.", domain=SUITE)
    assert not Path("run/overrules.jsonl").exists()


def test_accepted_outcomes_of_an_official_run_are_read_by_suite(duet):
    def agent(view):
        cancel = Call("cancel_pending_order", {"order_id": order, "reason": "no longer needed"})
        return cancel if len(view.events) == 2 else "It is cancelled."

    official = duetbench.load_suite("retail", "official", data=shared("official"))
    orders = official.domain.state.dump()["orders"]
    order = next(key for key, row in orders.items() if row["status"] == "pending")
    options = {"data": shared("official"), "trials": 1, "no_judge": True, "agent": agent}
    options["customer"] = lambda view: "Hello." if len(view.events) == 1 else "###STOP###"
    duetbench.run("retail", suite="official", task_ids=["0", "1"], out="run", **options)
    (own := Path("run/tasks.jsonl")).write_bytes(b"The user's own.")
    ran = duet("overrule", "run", "0:0", "--accept", "--reason", "Agreed.")
    assert own.read_bytes() == b"The user's own."
    assert "--suite run/accepted-tasks.jsonl" in ran.words.replace("\\", "/")
    later = duetbench.run("retail", suite="run/accepted-tasks.jsonl", **options)
    assert {name: task.passed for name, task in later.tasks.items()} == {"0": 1, "1": 0}
    for task in official.select():
        require_sound(official._strict_domain, without_refused_calls(official._strict_domain, task))


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["a:0", "--verdict", "pass"], "Say why"),
        (["a:0", "--reason", "x"], "Give one of"),
        (["a:0", "--accept", "--verdict", "fail", "--reason", "x"], "Give one of"),
        (["a:0", "--verdict", "fail", "--reason", "x"], "fail already"),
        (["a:0", "--withdraw", "--reason", "x"], "no overrule"),
        (["a:9", "--verdict", "pass", "--reason", "x"], "no episode 'a:9'"),
        (["b:1", "--accept", "--reason", "x"], "already reaches"),
        (["--verdict", "pass", "--reason", "x"], "Name the episode"),
    ],
)
def test_a_senseless_overrule_is_refused(duet, arguments, said):
    run("run", PLANS)
    ran = duet("overrule", "run", *arguments)
    assert (ran.status, said in ran.words) == (2, True), ran.words
    assert not Path("run/overrules.jsonl").exists()


def test_accepting_waits_for_every_trial_and_a_damaged_line_is_named():
    run("run", {"a": [REFUND, REFUND]})
    edit_lines("run/episodes.jsonl", list.pop)
    with pytest.raises(InputError, match="Resume the run first"):
        overrule("run", "a:0", accept=True, reason="Fine.", domain=SUITE)
    Path("run/overrules.jsonl").write_text('{"episode": ', encoding="utf-8")
    with pytest.raises(InputError, match=r"Line 1 of .* is damaged"):
        duetbench.report("run")
