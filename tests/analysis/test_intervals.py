import runpy

import numpy as np
import pytest

from duetbench._results.comparing.paired import needed, paired, sign_of
from duetbench._results.scores.passk import student
from duetbench._results.scores.tally import TaskResult
from tests.support.outside import PROJECT

BENCHMARK = runpy.run_path(str(PROJECT / "benchmarks/intervals.py"))
World = BENCHMARK["World"]


def pairs(*passes, trials=1):
    return [tuple(TaskResult(n, trials, trials, None) for n in pair) for pair in passes]


@pytest.mark.slow
@pytest.mark.parametrize(
    "world",
    [
        World(50, 1, 0.55, "wide"),
        World(50, 4, 0.85, "all or nothing"),
        World(50, 8, 0.3, "narrow"),
        World(114, 4, 0.55, "wide"),
    ],
    ids=str,
)
def test_intervals_cover_the_truth_and_an_agent_rarely_differs_from_itself(world):
    shares = BENCHMARK["simulate"](world, 1500)
    assert shares.pop("false alarms") <= 0.06
    assert all(0.93 <= share <= 0.98 for share in shares.values()), shares


def test_so_do_the_unpaired_and_the_matched_interval():
    shares = BENCHMARK["simulate"](World(50, 4, 0.55, "wide"), 500, BENCHMARK["on_other_tasks"])
    assert len(shares) == 2
    assert all(0.93 <= share <= 0.99 for share in shares.values()), shares


@pytest.mark.parametrize("passed", [0, 8])
def test_runs_that_agree_everywhere_get_no_point_interval(passed):
    low, high = paired(pairs(*[(passed, passed)] * 50, trials=8)).interval
    assert low < -0.03
    assert high > 0.03


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_few_tasks_settle_nothing(count):
    assert sign_of(paired(pairs(*[(1, 0)] * count)).interval) == 0


@pytest.mark.parametrize(("freedom", "tabled"), [(3, 3.182), (10, 2.228), (49, 2.010)])
def test_students_t_is_as_tabled(freedom, tabled):
    assert student(freedom) == pytest.approx(tabled, rel=0.01)


def test_the_advised_tasks_or_trials_do_settle_it():
    dice = np.random.default_rng(3)

    def experiment(tasks, trials, gap):
        world = World(tasks, trials, 0.5, "none")
        return list(
            zip(*(world.play(dice, np.full(tasks, rate)) for rate in (0.5 + gap, 0.5)), strict=True)
        )

    pilots = (experiment(60, 4, 0.07) for _ in range(100))
    advice = next(a for a in map(needed, pilots) if 0.06 < a.size < 0.08 and a.more_trials)
    for tasks, trials in (60 + advice.more_tasks, 4), (60, 4 + advice.more_trials):
        gaps = (paired(experiment(tasks, trials, advice.size)) for _ in range(150))
        found = sum(sign_of(gap.interval) for gap in gaps)
        assert found / 150 >= 0.65


def test_more_trials_do_not_help_where_tasks_disagree():
    advice = needed(pairs(*[(4, 0)] * 9, *[(0, 4)] * 6, *[(4, 4)] * 35, trials=4))
    assert (advice.trials_help, advice.more_trials) == (False, None)
    assert advice.more_tasks > 500
