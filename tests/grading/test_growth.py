"""Many calls cost linear work. It is counted in function calls and bytes, and not by the clock."""

import cProfile
import tracemalloc

import pytest

from duetbench import Call, Episode, Move, Suite, Turns
from duetbench._grading.grade import grade
from duetbench.kit import confirm_first, identify_first, own_account_only
from tests.support import gym

domain = gym.gym.variant()
identify_first(domain, by="get_member")
own_account_only(domain, by="get_member", key="member_id", on="freeze")
confirm_first(domain)


@domain.tool
def rename(db, name: str):
    """Rename the first member."""
    db.members["M1"].name = name


@domain.tool
def join(db, name: str):
    """Add a member."""
    db.members.add(member_id=f"N{db.next_number('members')}", name=name)


LOOK = Call("get_member", {"member_id": "M1"})
CALLS = {
    "look-ups": lambda n: LOOK,
    "one field": lambda n: Call("rename", {"name": str(n)}),
    "new rows": lambda n: Call("join", {"name": str(n)}),
    "forbidden": lambda n: Call("enrol", {"member_id": "M1", "classes": []}),
    "refused": lambda n: Call("freeze", {"member_id": f"X{n}"}),
    "mixed": lambda n: [LOOK, gym.FREEZE, Call("join", {"name": "Cy"}), Call("nothing")][n % 4],
}


def play_and_grade(kind, count):
    task = gym.task(expect={"solution": [gym.FREEZE], "never": ["enrol"], "says": ["25"]})
    episode = Episode.start(Suite.of(domain, [task]), task, Turns(max_errors=10**6))
    calls = Move(calls=[CALLS[kind](n) for n in range(count)])
    for move in Move("Freeze M1."), calls, Move("Sure?"), Move("No."), calls, Move("Done."):
        episode = episode.play(move)
    graded = grade(episode.suite, task, episode.play(Move("###STOP###")).events)
    assert graded.strict == 0
    assert "grader_error" not in {finding.kind for finding in graded.findings}


def work(kind, count):
    with cProfile.Profile() as profile:
        play_and_grade(kind, count)
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.slow
@pytest.mark.parametrize("kind", CALLS)
def test_eight_times_the_calls_are_at_most_ten_times_the_work(kind):
    play_and_grade(kind, 4)
    assert work(kind, 800) < 10 * work(kind, 100)


@pytest.mark.slow
def test_new_rows_are_not_copied_for_every_call():
    def peak(count):
        tracemalloc.start()
        try:
            play_and_grade("new rows", count)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    play_and_grade("new rows", 4)
    assert peak(800) < 12 * peak(100)
