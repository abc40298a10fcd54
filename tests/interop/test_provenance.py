"""τ results are graded as what they are: their mode, domain, release and starting point."""

import json
from dataclasses import replace

import pytest

import duetbench
from duetbench import Call, Episode, InputError, Message, Move, Turns
from duetbench._core.episode.suite import start_state
from duetbench._grading.grade import grade
from duetbench._results.tau.results import read_results
from duetbench._runs.serve.protocol import briefing, news
from duetbench._tasks.official.tau_tasks import read_task
from tests.interop.test_results import results, simulation, task
from tests.support.outside import shared

pytestmark = pytest.mark.slow
ORDER, OTHER = "#W5061109", "#W5918442"


def cancel(order):
    arguments = {"order_id": order, "reason": "no longer needed"}
    return {"name": "cancel_pending_order", "arguments": arguments}


def cancelling(order):
    return [
        {"role": "assistant", "tool_calls": [{"id": order, **cancel(order)}]},
        {"role": "tool", "id": order, "content": "Cancelled."},
    ]


HISTORY = [
    {"role": "user", "content": "Cancel my order."},
    *cancelling(ORDER),
    {"role": "assistant", "content": "That was 77 dollars."},
    {"role": "user", "content": "Now the other one."},
]
GOES_ON = task("a", actions=[cancel(OTHER)], communicate_info=["77"]) | {
    "initial_state": {"message_history": HISTORY}
}
STOP = {"role": "user", "content": "###STOP###"}


@pytest.fixture
def saved(tmp_path):
    def save(*simulations, domain="retail", tasks=None, **info):
        content = results(*(simulations or [simulation()]), tasks=tasks)
        content["info"] |= {"environment_info": {"domain_name": domain}, **info}
        (path := tmp_path / "results.json").write_text(json.dumps(content), encoding="utf-8")
        return path

    return save


def regraded(path, **options):
    return duetbench.grade(path, data=shared("official"), no_judge=True, **options)


@pytest.mark.parametrize(
    ("agent", "user", "mode"),
    [
        ("llm_agent", "user_simulator", "default"),
        ("llm_agent_completion", "user_simulator", "default"),
        ("discrete_time_audio_native_agent", "voice_streaming_user_simulator", "default"),
        ("gym_agent", "user_simulator", "default"),
        ("gym_agent", "dummy_user", "no-user"),
        ("llm_agent_gt", "user_simulator", "oracle-plan"),
        ("llm_agent_gt_completion", "user_simulator", "oracle-plan"),
        ("llm_agent_solo", "dummy_user", "no-user"),
        ("llm_agent_solo_completion", "dummy_user", "no-user"),
        ("llm_agent_solo_gt", "dummy_user", "no-user"),
    ],
)
def test_each_agent_has_its_mode(saved, agent, user, mode):
    path = saved(agent_info={"implementation": agent}, user_info={"implementation": user})
    run = read_results(path)
    assert (run.mode, run.episodes[0].mode) == (mode, mode)
    assert any("plan" in note for note in run.summary().notes) == agent.endswith("solo_gt")


def test_a_line_of_an_unknown_mode_is_not_given_the_default(tmp_path):
    lines = [simulation() | {"task": task("a"), "mode": mode} for mode in ("no-user", "solo")]
    (path := tmp_path / "lines.jsonl").write_text("\n".join(map(json.dumps, lines)))
    run = read_results(path)
    assert [one.mode for one in run.episodes] == ["no-user"]
    assert "its mode is 'solo'" in run.problems[0]


@pytest.mark.parametrize(
    ("named", "message"), [(None, "not built in"), ("banking", "none of the official tasks")]
)
def test_a_forks_banking_is_not_the_official_one(saved, named, message):
    with pytest.raises(InputError, match=message):
        regraded(saved(domain="banking"), domain=named)


def test_official_tasks_under_another_domain_name_can_be_graded(saved, official):
    source = official("retail").tasks["0"].reference.source
    done = regraded(saved(simulation("0"), domain="shop", tasks=[source]), domain="retail")
    assert done.episodes[0].reference == 0
    assert not any("not as the official" in note for note in done.summary.notes)


def test_a_task_that_needs_a_forks_tool_is_not_passed_by_doing_nothing(saved):
    done = regraded(saved(tasks=[task("a", actions=[{"name": "wrap_gift", "arguments": {}}])]))
    [episode] = done.episodes
    assert (episode.reference, episode.strict) == (None, None)
    assert "no tool 'wrap_gift'" in episode.findings[0].detail
    assert any("1 of the file's 1 tasks are not as" in note for note in done.summary.notes)


@pytest.mark.parametrize(
    ("info", "fields"),
    [
        ({"language": "en"}, {}),
        ({"communicate_scoring": {"scorer": "substring"}}, {}),
        ({}, {"language_context": {"language": "hi"}}),
    ],
)
def test_results_of_tau2_bench_2_are_reported_and_not_graded(saved, info, fields):
    path = saved(simulation(**fields), **info)
    with pytest.raises(InputError, match=r"tau2-bench 2\.0"):
        regraded(path, domain="retail")
    assert "tau2-bench 2.0" in read_results(path).summary().notes[0]


def test_an_older_file_that_2_saved_again_is_still_graded(saved):
    assert regraded(saved(language=None, language_tasks={})).episodes[0].reference == 1


def started(suite, **data):
    source = task("a") | {"initial_state": {"initialization_data": data}}
    return start_state(suite.domain, suite._adapt(read_task(source, suite.domain))).dump()


def test_initial_data_is_merged_into_rows(official):
    suite = official("retail")
    expected = suite.domain.state.dump()
    expected["orders"][ORDER]["address"]["city"] = "Pune"
    assert started(suite, agent_data={"orders": {ORDER: {"address": {"city": "Pune"}}}}) == expected


def test_initial_data_reaches_a_flights_day(official):
    change = {"HAT001": {"dates": {"2024-05-16": {"prices": {"economy": 1}}}}}
    day = started(official("airline"), agent_data={"flights": change})["departures"]
    prices = day["HAT001/2024-05-16"]["prices"]
    assert (prices["economy"], len(prices)) == (1, 3)


def test_a_list_replaces_its_table_and_the_customers_data_is_read(official):
    suite = official("telecom")
    old = next(b for b in suite.domain.state.dump()["bills"].values() if b["line_items"])
    bill = {name: value for name, value in old.items() if name != "line_items"}
    state = started(
        suite, agent_data={"bills": [bill]}, user_data={"device": {"airplane_mode": True}}
    )
    assert state["bills"] == {old["bill_id"]: old | {"line_items": []}}
    assert state["device"]["airplane_mode"] is True


def test_a_history_counts_once_in_stored_results(saved):
    endings = [[*HISTORY, *cancelling(OTHER)], HISTORY, cancelling(OTHER)]
    played = [simulation(trial=n, messages=[*said, STOP]) for n, said in enumerate(endings)]
    episodes = regraded(saved(*played, tasks=[GOES_ON])).episodes
    assert [(e.reference, e.strict) for e in episodes] == [(1, 1), (0, 0), (None, None)]
    assert not any(f.kind == "broke_rule" for f in episodes[1].findings)


def test_an_episode_goes_on_from_its_history(official):
    suite = official("retail")
    goes_on = read_task(GOES_ON, suite.domain)
    episode = start = Episode.start(suite, goes_on, Turns())
    assert (episode.awaits, episode.steps, len(episode.view.events)) == ("agent", 0, 5)
    assert [e.text for e in episode.views["customer"].events][1] == "That was 77 dollars."
    assert news(episode.view.events) == {"text": "Now the other one."}
    assert "That was 77 dollars." in briefing(episode.view)["prompt"]
    assert episode.state.dump()["orders"][ORDER]["status"] == "cancelled"
    for move in Move(calls=[Call(**cancel(OTHER))]), Move("Done."), Move("###STOP###"):
        episode = episode.play(move)
    verdicts = grade(suite, goes_on, episode.events)
    assert (verdicts.reference, verdicts.strict) == (1, 1)
    assert start.replay(episode.events).events == episode.events


@pytest.mark.parametrize(("length", "side"), [(1, "agent"), (3, "agent"), (4, "customer")])
def test_a_run_goes_on_from_a_history_and_can_be_graded_again(official, tmp_path, length, side):
    suite = official("retail")
    source = task("a", actions=[cancel(OTHER)])
    source["initial_state"] = {"message_history": HISTORY[:length]}
    suite = replace(suite, tasks={"a": read_task(source, suite.domain)}, splits={})
    assert Episode.start(suite, suite.tasks["a"], Turns()).awaits == side

    def customer(view):
        done = any(isinstance(e, Message) and "Goodbye" in e.text for e in view.events)
        return "###STOP###" if done else "Yes, go on."

    out = tmp_path / "run"
    duetbench.run(suite, agent="oracle", customer=customer, trials=1, no_judge=True, out=out)
    [episode] = duetbench.grade(out, domain=suite).episodes
    assert (episode.reference, episode.strict, episode.moved) == (1, 1, {})


@pytest.mark.parametrize("history", [HISTORY[:2], HISTORY[2:], [STOP]])
def test_a_history_that_cannot_go_on_is_refused(official, history):
    with pytest.raises(InputError, match="history"):
        read_task(
            task("a") | {"initial_state": {"message_history": history}}, official("retail").domain
        )
