import random
from statistics import fmean

import pytest

from duetbench import InputError
from duetbench._results.scores.passk import interval, pass_at_k, pass_hat_k
from duetbench._results.scores.tally import EpisodeResult, Tally


def tally(planned, *verdicts):
    counted = Tally(planned)
    for task_id, trial, strict in verdicts:
        counted.add(EpisodeResult("id", task_id, trial, strict, None))
    return counted


def test_two_passes_in_four_trials():
    assert pass_hat_k(2, 4, 2) == pytest.approx(1 / 6)
    assert pass_at_k(2, 4, 2) == pytest.approx(5 / 6)


def test_k_beyond_the_trials_is_undefined():
    with pytest.raises(ValueError, match="undefined"):
        pass_hat_k(2, 2, 3)
    assert list(tally({"a": 2}, ("a", 0, 1), ("a", 1, 1)).scores("strict").pass_hat_k) == [1, 2]


def test_errors_stay_in_the_denominator():
    verdicts = ("a", 0, 1), ("b", 0, None), ("c", 0, None), ("d", 0, None)
    counted = tally(dict.fromkeys("abcd", 1), *verdicts)
    scores = counted.scores("strict")
    assert (counted.graded, counted.planned) == (1, 4)
    assert (scores.pass_hat_k, scores.pass_hat_k_upper, scores.graded_only) == (
        {1: 0.25},
        {1: 1},
        1,
    )


def test_a_missing_trial_is_not_a_pass():
    assert tally({"a": 2}, ("a", 0, 1)).scores("strict").pass_hat_k == {1: 0.5, 2: 0}


def test_a_trial_graded_twice_is_refused_but_an_ungraded_one_is_replaced():
    assert tally({"a": 1}, ("a", 0, None), ("a", 0, 1)).scores("strict").pass_hat_k == {1: 1}
    with pytest.raises(InputError, match="graded twice"):
        tally({"a": 2}, ("a", 0, 0), ("a", 0, 1))


@pytest.mark.parametrize("score", [0.0, 0.5, 1.0])
def test_tasks_that_agree_give_no_point_interval(score):
    low, high = interval([score] * 50)
    assert low <= score <= high
    assert high - low > 0.04


def test_58_and_52_percent_on_50_tasks_overlap():
    first, second = interval([1] * 29 + [0] * 21), interval([1] * 26 + [0] * 24)
    assert first[0] < 0.52
    assert second[1] > 0.58


@pytest.mark.slow
@pytest.mark.parametrize("tasks", [50, 114])
@pytest.mark.parametrize("k", [1, 4])
@pytest.mark.parametrize(("a", "b"), [(0.5, 0.5), (3, 1), (8, 8)])
def test_intervals_cover_the_truth(tasks, k, a, b):
    """Each task has its own pass rate, drawn from Beta(a, b), and four trials."""
    dice, truth = random.Random(1), 1.0
    for i in range(k):
        truth *= (a + i) / (a + b + i)

    def covers():
        rates = [dice.betavariate(a, b) for _ in range(tasks)]
        passes = [sum(dice.random() < rate for _ in range(4)) for rate in rates]
        low, high = interval([pass_hat_k(passed, 4, k) for passed in passes])
        return low <= truth <= high

    assert 0.93 <= fmean(covers() for _ in range(1000)) <= 0.98
