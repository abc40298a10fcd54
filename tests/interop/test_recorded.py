"""Real results files, and the verdicts that tau2-bench 1.0.1 gives on them."""

import json

import pytest

from duetbench import Episode, Result, Turns
from duetbench._results.tau.results import read_results
from duetbench._results.tau.tasks import source_of
from duetbench._tasks.official.tau_tasks import read_task
from tests.support.outside import shared, shared_lines
from tests.support.vectors import reference_answer


def recorded_scores(run):
    return run.summary().headline.pass_hat_k


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("airline", 412),
        ("retail", 386),
        ("telecom", 298),
        ("telecom-workflow", 20),
        ("voice_retail", 23),
    ],
)
def test_reference_verdict_and_its_parts_equal_tau2s(official, name, count):
    run = read_results(shared(f"recorded/{name}.jsonl.gz"))
    assert (len(run.episodes), run.problems) == (count, [])
    suite, wrong = official(run.domain), []
    for read, line in zip(run.episodes, shared_lines(f"recorded/{name}.jsonl.gz"), strict=True):
        ours = reference_answer(
            suite, read_task(source_of(read.task), suite.domain), read.events, read.mode
        )
        # Of a conversation that was cut short, tau2-bench gives only the reward.
        expected = {key: value for key, value in line["expected"].items() if value is not None}
        if {key: ours[key] for key in expected} != expected:
            wrong.append((read.id, ours, expected))
    assert wrong == []


def test_2024_file_gives_the_published_scores():
    run = read_results(shared("recorded/tau2024-gpt-4o-airline.json.gz"))
    assert (run.domain, run.trials, len(run.task_ids), run.problems) == ("airline", 4, 50, [])
    assert [round(score, 3) for score in recorded_scores(run).values()] == [0.42, 0.273, 0.22, 0.2]


def test_files_of_every_form_give_tau2s_figures():
    figures = json.loads(shared("recorded/files/expected.json").read_text(encoding="utf-8"))
    assert len(figures) == 9
    for name, expected in figures.items():
        run = read_results(shared(f"recorded/files/{name}"))
        assert (run.domain, run.trials) == (expected["domain"], expected["num_trials"])
        assert (len(run.episodes), run.problems) == (expected["simulations"], [])
        counts = [(t.passed, t.graded, t.planned) for t in run.summary().tasks.values()]
        if expected["pass_hat_k"] is None:  # tau2-bench crashes on a file without rewards.
            assert counts == [(0, 0, 1)] * 3
            continue
        assert len(counts) == expected["counted_tasks"]
        assert sum(planned for *_, planned in counts) == expected["counted_simulations"]
        scores = {int(k): score for k, score in expected["pass_hat_k"].items()}
        assert recorded_scores(run) == pytest.approx(scores)


@pytest.mark.parametrize("name", ["2025_telecom_default.json", "2025_telecom_solo_4trials.json"])
def test_events_are_those_that_our_turn_rule_logs(official, name):
    suite, run = official("telecom"), read_results(shared(f"recorded/files/{name}"))

    def shape(events):
        return [(e.side, e.call) if isinstance(e, Result) else e for e in events]

    for read in run.episodes:
        start = Episode.start(
            suite, read_task(source_of(read.task), suite.domain), Turns(read.mode)
        )
        assert shape(start.replay(read.events).events) == shape(read.events)
