"""Results files in the states that people have them in."""

import gzip
import json

import pytest

from duetbench import InputError, Message, Result
from duetbench._grading.grade import grade
from duetbench._grading.verdict import Judgment
from duetbench._results.tau.results import read_results
from duetbench._results.tau.tasks import source_of
from duetbench._tasks.official.tau_tasks import read_task

CHAT = [
    {"role": "assistant", "content": "Hello."},
    {"role": "user", "content": "Never mind, café's closing. ###STOP###"},
]


def task(id, **criteria):
    return {"id": id, "user_scenario": {"instructions": "Chat."}, "evaluation_criteria": criteria}


def simulation(task_id="a", trial=0, reward=1.0, ending="user_stop", **fields):
    return {
        "id": f"{task_id}{trial}",
        "task_id": task_id,
        "trial": trial,
        "termination_reason": ending,
        "reward_info": None if reward is None else {"reward": reward},
        "messages": CHAT,
        **fields,
    }


def results(*simulations, tasks=None, trials=2):
    agent = {"implementation": "llm_agent", "llm": "m", "llm_args": {"api_key": "sk-hunter2"}}
    return {
        "info": {
            "num_trials": trials,
            "agent_info": agent,
            "user_info": agent | {"implementation": "user_simulator"},
            "environment_info": {"domain_name": "telecom"},
        },
        "tasks": tasks or [task("a"), task("b")],
        "simulations": list(simulations),
    }


@pytest.fixture
def read(tmp_path):
    def read(content):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        (tmp_path / "run.json").write_bytes(data)
        return read_results(tmp_path / "run.json")

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_encoding_and_compression_are_told_by_content(read, encoding, pack):
    run = read(pack(json.dumps(results(simulation()), ensure_ascii=False).encode(encoding)))
    assert (run.problems, run.task_ids) == ([], ["a", "b"])
    assert run.episodes[0].events[1] == Message("customer", CHAT[1]["content"], heard="")


def test_api_keys_are_never_read(read):
    run = read(results(simulation()))
    assert run.setup["agent"] == "m"
    assert "hunter2" not in repr(run)


def test_a_file_cut_anywhere_gives_its_whole_conversations(read):
    simulations = [simulation(trial=n) for n in range(3)]
    data = json.dumps(results(*simulations), ensure_ascii=False).encode()
    parts = [json.dumps(s, ensure_ascii=False).encode() for s in simulations]
    for size in range(data.index(b'"simulations"'), len(data)):
        run = read(data[:size])
        assert len(run.episodes) == sum(part in data[:size] for part in parts)
        assert "cut off" in run.problems[0]
        assert f"{len(run.episodes)} of 4 planned" in run.problems[1]


@pytest.mark.parametrize("damage", [b"\0" * 99, b"@@"], ids=["zeros", "garbage"])
def test_conversations_before_damage_in_the_middle_are_kept(read, damage):
    data = json.dumps(results(simulation(), simulation(trial=1))).encode()
    at = data.rindex(b'"content"')
    run = read(data[:at] + damage + data[at:])
    assert [c.id for c in run.episodes] == ["a0"]
    assert "cut off or damaged" in run.problems[0]


def test_invalid_bytes_are_reported_and_a_replacement_mark_in_the_file_is_not(read):
    data = json.dumps(results(simulation()) | {"note": "\ufffd"}, ensure_ascii=False).encode()
    assert read(data).problems == []
    assert "not valid UTF-8" in read(data.replace(b"note", b"not\xe9")).problems[0]


def test_a_cut_off_gzip_gives_its_whole_conversations(read):
    data = gzip.compress(json.dumps(results(*(simulation(trial=n) for n in range(900)))).encode())
    run = read(data[: len(data) // 2])
    assert 100 < len(run.episodes) < 900
    assert "gzip stream" in run.problems[0]


def test_gzip_that_unpacks_to_too_much_is_refused(read, monkeypatch):
    data = json.dumps(results(simulation())).encode().ljust(1_000_000)
    monkeypatch.setattr("duetbench._results.damaged_json.UNPACKED_BYTES", 1_000_000)
    assert len(read(gzip.compress(data)).episodes) == len(read(data + b" ").episodes) == 1
    with pytest.raises(InputError, match="limit of 1 MB"):
        read(gzip.compress(data) + gzip.compress(b" "))


def test_a_damaged_conversation_is_named_and_the_rest_are_kept(read):
    run = read(results(simulation(), simulation(trial=1, messages="none"), 7))
    assert [c.id for c in run.episodes] == ["a0"]
    assert run.problems[0].startswith("Episode 2 was left out: messages")
    assert run.problems[1].startswith("Episode 3 was left out")


@pytest.mark.parametrize("name", ["", "results.json"])
def test_a_folder_says_which_of_its_files_are_missing_or_cut(tmp_path, name):
    index = [{"id": key} for key in ("a0", "a1", "b0")]
    (tmp_path / "results.json").write_text(json.dumps(results() | {"simulation_index": index}))
    (tmp_path / "simulations").mkdir()
    (tmp_path / "simulations/a0.json").write_text(json.dumps(simulation()))
    (tmp_path / "simulations/a1.json").write_text(json.dumps(simulation(trial=1))[:-9])
    run = read_results(tmp_path / name)
    assert [c.id for c in run.episodes] == ["a0"]
    assert "a1.json is cut off" in run.problems[0]
    assert "a1, b0" in run.problems[1]


def test_lines_keep_their_own_mode_and_get_distinct_trials(read):
    line = {"domain": "telecom", "task": task("a"), "termination_reason": "user_stop", "trial": 3}
    rows = [line | {"messages": CHAT, "mode": mode} for mode in ("default", "no-user", "default")]
    run = read("\n".join(map(json.dumps, rows)).encode()[:-5])
    assert [(c.trial, c.mode) for c in run.episodes] == [(0, "default"), (1, "no-user")]
    assert run.problems == ["Line 3 is cut off or damaged, and was left out."]


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"hello",
        b"\x89PNG\xff\x00",
        b"\x1f\x8bnot gzip",
        b'{"info": {"num_',
        b"[" * 100_000,
        [],
        [1],
        {"name": "x"},
        {"info": 1, "tasks": []},
        results() | {"simulations": 5},
        [task("a")],
    ],
    ids=lambda content: repr(content)[:20],
)
def test_anything_else_is_not_a_results_file(read, content):
    with pytest.raises(InputError, match="not a τ results file"):
        read(content)


def test_a_missing_file_or_an_empty_folder_is_a_clear_error(tmp_path):
    with pytest.raises(InputError, match="Cannot read"):
        read_results(tmp_path / "nothing.json")
    with pytest.raises(InputError, match=r"no run\.json or results\.json"):
        read_results(tmp_path)


def test_calls_and_results_pair_by_position(read):
    calls = [{"id": key, "name": f"t{n}", "arguments": {}} for n, key in enumerate(["x", "x", ""])]
    answers = [{"role": "tool", "id": "x", "content": f"r{n}"} for n in range(3)]
    messages = [{"role": "assistant", "content": "One moment.", "tool_calls": calls}, *answers]
    events = read(results(simulation(messages=messages))).episodes[0].events
    paired = [(e.call.name, e.text) for e in events if isinstance(e, Result)]
    assert paired == [("t0", "r0"), ("t1", "r1"), ("t2", "r2")]
    assert (events[0].heard, len({call.id for call in events[0].calls})) == ("", 3)


def test_half_a_surrogate_pair_can_still_be_stored(read):
    run = read(results(simulation(messages=[{"role": "assistant", "content": "Hi \ud83d"}])))
    assert run.episodes[0].events[0].text.encode() == b"Hi ?"


@pytest.mark.parametrize(
    ("ending", "verdict"),
    [
        ("user_stop", 1),
        ("agent_stop", 1),
        ("max_steps", 0),
        ("timeout", 0),
        ("too_many_errors", 0),
        ("agent_error", 0),
        ("user_error", 0),
        ("context_window_exceeded", 0),
        ("unexpected_error", 0),
        ("infrastructure_error", None),
    ],
)
def test_each_ending_gets_tau2s_reward(read, official, ending, verdict):
    suite, (stored,) = official("telecom"), read(results(simulation(ending=ending))).episodes
    assert (
        grade(suite, read_task(source_of(stored.task), suite.domain), stored.events).reference
        == verdict
    )


def test_a_ruling_that_misquotes_its_statement_still_counts(read):
    rulings = [
        {"nl_assertion": "Agent apologised", "met": False, "justification": "It did not."},
        {"nl_assertion": "It greets.", "met": True},
    ]
    judged = simulation(reward_info={"reward": 0, "nl_assertions": rulings})
    run = read(results(judged, tasks=[task("a", nl_assertions=["It greets.", "It says sorry."])]))
    assert run.episodes[0].judgments == (
        Judgment("It says sorry.", False, "It did not."),
        Judgment("It greets.", True),
    )


def counts(run):
    return [(task.passed, task.graded, task.planned) for task in run.summary().tasks.values()]


def test_recorded_counts_use_tau2s_arithmetic_and_say_what_it_leaves_out(read):
    run = read(
        results(
            simulation("a", 0, 0.9999999),
            simulation("a", 1, 0.5),
            simulation("b", 0, None),
            simulation("b", 1, None, "infrastructure_error"),
            tasks=[task("a"), task("b"), task("c")],
        )
    )
    assert counts(run) == [(1, 2, 2), (0, 0, 1)]
    assert run.summary().notes == [
        "Left out, as infrastructure errors: 1 of 4 episodes.",
        "Left out, with no episode to count: 1 of 3 tasks (c).",
        "Counted as failures, with no recorded reward: 1 of 3 episodes.",
        "k stops at 1, because 1 of 2 tasks have fewer than 2 trials.",
        "Partial run: 2 of 114 tasks.",
    ]


def test_a_repeated_trial_is_counted_and_pointed_out(read):
    run = read(results(simulation(), simulation(reward=0.0)))
    assert [c.trial for c in run.episodes] == [0, 1]
    assert "same trial more than once" in run.problems[0]


def test_the_2024_form_becomes_tau2s(read):
    call = {"id": "c", "function": {"name": "get_order_details", "arguments": '{"order_id": "1"}'}}
    old = {"instruction": "Ask.", "actions": [], "outputs": ["12"]}
    traj = [
        {"role": "system", "content": "Rules."},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "content": "Error: no such thing"},
    ]
    run = read(
        [
            {"task_id": 4, "trial": 0, "reward": 0.0, "info": {"task": old}, "traj": traj},
            {"task_id": 4, "trial": 1, "reward": 0.0, "info": {"error": "Boom"}, "traj": []},
        ]
    )
    unfinished, crashed = run.episodes
    assert (run.domain, counts(run)) == ("retail", [(0, 2, 2)])
    assert source_of(crashed.task)["evaluation_criteria"]["communicate_info"] == ["12"]
    _, result, end = unfinished.events
    assert (result.call.arguments, result.error) == ({"order_id": "1"}, True)
    assert end.reason == "max_steps"


@pytest.mark.parametrize("form", [json.dumps, lambda rows: "\r".join(map(json.dumps, rows))])
def test_episodes_with_their_tasks_may_be_a_list_or_end_in_a_bare_return(read, form):
    run = read(form([simulation(name) | {"task": task(name)} for name in "ab"]).encode())
    assert (run.task_ids, run.problems) == (["a", "b"], [])


@pytest.mark.parametrize(("content", "cause"), [(b"```json\n{}", "'```json"), (b" ", "empty")])
def test_what_is_not_json_is_refused_with_the_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_a_call_whose_result_was_lost_is_not_passed_over(read):
    call = {"role": "assistant", "tool_calls": [{"name": "suspend_line"}]}
    run = read(results(simulation(messages=[call, *CHAT]), simulation("b")))
    assert [one.task_id for one in run.episodes] == ["b"]
    assert "its call of suspend_line has no result" in run.problems[0]
