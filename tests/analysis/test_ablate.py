from pathlib import Path

import pytest

from duetbench import Call
from duetbench._commands.ablate import ablate
from duetbench._results.comparing.paired import sign_of
from tests.analysis.runs import customer, edit_lines
from tests.support import gym
from tests.support.chat_server import ChatServer
from tests.support.running import models, script


def task(n, **fields):
    defaults = {"customer": {"wants": str(n)}, "ticket": f"<{n}>", "tags": {"intent": n // 10}}
    return gym.task(str(n), **defaults | fields)


def agent(view):
    """Solves 4 tasks as things are, 6 when told how, and 16 when left alone."""
    if view.mode == "no-user":
        able = any(f"<{n}>" in view.prompt for n in range(16))
        return gym.FREEZE if able and not view.events else Call("done")
    able = int(view.events[1].text) < {"default": 4, "oracle-plan": 6}[view.mode]
    return gym.FREEZE if able and len(view.events) == 2 else "Done."


def test_the_gap_is_split_into_coordination_and_reasoning_on_the_same_tasks():
    tasks = gym.suite(*map(task, range(20)), task(20, ticket=None))
    found = ablate(tasks, agent=agent, customer=customer, trials=1, by="intent", out="ab")
    gaps = found.gaps
    assert {name: (round(g.value, 2), sign_of(g.interval)) for name, g in gaps.items()} == {
        "coordination": (0.6, 1),
        "reasoning": (0.1, 0),
    }
    assert [split.gaps["reasoning"].value for split in found.by["intent"].values()] == [0.2, 0]
    assert {len(run.tasks) for run in found.runs.values()} == {20}
    assert "Left out of every mode" in found.notes[0]
    assert found.conclusive == ["coordination"]


def test_a_gap_that_an_outage_made_is_inconclusive():
    def down(view):
        raise ConnectionError

    found = ablate(gym.suite(*map(task, range(16))), agent=agent, customer=down, trials=1)
    assert (found.gaps["coordination"].value, found.conclusive) == (1, [])


def test_an_ablation_resumes_and_its_gate_is_on_the_default_mode(duet):
    command = "ablate", "--num-tasks", 2, "--trials", 1, "--max-steps", 6, "--out", "ab"
    first = duet(*command, "--json").json
    whole = Path("ab/default/episodes.jsonl").read_bytes()
    edit_lines("ab/no-user/episodes.jsonl", list.pop)
    again = duet(*command, "--json").json
    assert (again["gaps"], again["ungraded"]) == (first["gaps"], 0)
    assert Path("ab/default/episodes.jsonl").read_bytes() == whole
    gated = duet(*command, "--require", "pass^1>=1", "--by", "customer-steps")
    assert gated.status == 1
    assert all(part in gated.words for part in ("Gate not met", "coordination", "customer-steps"))


def test_one_budget_covers_all_modes(caplog):
    with ChatServer(script(agent=["No."])) as server:
        options = models(server, "agent", prices={"input": 10_000, "output": 0})  # $1 a reply
        tasks = gym.suite(*map(task, range(3)))
        found = ablate(tasks, customer=customer, budget=3.5, concurrency=1, out="ab", **options)
    assert len(server.requests) == 4
    assert caplog.text.count("The budget of $3.5 is spent") == 2
    assert (found.ungraded, found.exit_status) == (5, 3)


def test_a_mode_that_no_task_fits_is_left_out():
    tasks = gym.suite(task(0, ticket=None))
    found = ablate(tasks, agent=agent, customer=customer, trials=1)
    assert list(found.gaps) == ["reasoning"]
    assert "needs a ticket" in found.notes[0]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--mode", "no-user"], "with --modes"),
        (["--modes", "no-usr"], "Did you mean 'no-user'"),
        (["--modes", "default"], "needs no-user or oracle-plan"),
        (["--by", "intnet"], "Did you mean 'intent'"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_played(duet, flags, said):
    ran = duet("ablate", "--out", "ab", *flags)
    assert (ran.status, said in ran.words, Path("ab").exists()) == (2, True, False)
