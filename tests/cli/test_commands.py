"""The command line, on the built-in suite."""

import json
import os
import sys
from pathlib import Path

import pytest

from tests.support.chat_server import ChatServer
from tests.support.running import in_subprocess, records

SMALL = ("--num-tasks", 12, "--trials", 2)


def verdicts(folder):
    return {(r.task_id, r.trial): (r.grade, r.events) for r in records(folder)}


def test_the_keyless_run_prints_pass_k_with_intervals_and_labels_its_baselines(duet):
    ran = duet("run", "--num-tasks", 6)
    assert ran.status == 0
    for words in ("pass^1", "pass^4", "95% interval", "24 of 24 graded", "Partial run: 6 of 120"):
        assert words in ran.words
    assert "agent: playbook (a rule-based baseline" in ran.words
    (folder,) = Path("runs").iterdir()
    assert {"run.json", "episodes.jsonl", "scores.jsonl"} <= {
        file.name for file in folder.iterdir()
    }


@pytest.mark.slow
def test_one_seed_gives_the_same_conversations_at_any_concurrency(duet):
    one, many = (
        duet("run", *SMALL, "--slips", 0.3, "--concurrency", n, "--out", n, "--json").json
        for n in (1, 32)
    )
    assert one["scores"] == many["scores"]
    assert 0 < one["scores"]["strict"]["pass_hat_k"]["1"] < 1
    assert verdicts("1") == verdicts("32")


def test_json_has_the_promised_keys_and_report_repeats_it(duet):
    ran = duet("run", "telecom", *SMALL, "--out", "run", "--json")
    assert [ran.json[key] for key in ("planned", "graded", "ungraded")] == [24, 24, 0]
    assert list(ran.json["scores"]) == ["strict"]
    assert {"1", "2"} == set(ran.json["scores"]["strict"]["pass_at_k"])
    assert duet("report", "run", "--json").json == ran.json
    by = duet("report", "run", "--by", "intent", "--json").json["by"]["intent"]["strict"]
    assert sum(group["tasks"] for group in by.values()) == 12


def test_tau2s_spellings_work(duet):
    with ChatServer(lambda body: {"content": "###STOP###"}) as server:
        args = json.dumps({"api_base": server.url, "temperature": 0.5})
        ran = duet(
            *("run", "--domain", "telecom", "--num-trials=1", "--task-split-name", "test"),
            *("--agent-llm", "openai/a", "--agent-llm-args", args, "--num-tasks", 1),
            *("--user-llm", "openai/u", "--user-llm-args", args),
            *("--max-concurrency", 2, "--save-to", "run", "--json"),
        )
    setup = ran.json["setup"]
    assert (setup["trials"], setup["split"], setup["customer"]["model"]) == (1, "test", "u")
    assert (server.requests[-1].body["model"], server.requests[-1].body["temperature"]) == (
        "u",
        0.5,
    )


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["default", "no-user", "oracle-plan"])
def test_grading_in_another_process_gives_the_recorded_verdicts(duet, mode):
    duet("run", *SMALL, "--mode", mode, "--slips", 0.3, "--out", "run")
    before = {file: file.read_bytes() for file in Path("run").iterdir()}
    ran = in_subprocess("grade", "run", "--json", env=os.environ | {"PYTHONHASHSEED": "7"})
    assert {(line["task_id"], line["trial"]): line["strict"] for line in ran.lines} == {
        key: grade.strict for key, (grade, _) in verdicts("run").items()
    }
    assert {"id", "reference", "findings"} <= set(ran.lines[0])
    assert "replay_mismatch" not in ran.out
    assert {file: file.read_bytes() for file in Path("run").iterdir()} == before


def test_an_edited_tool_result_is_reported_with_its_step_and_changes_no_verdict(duet):
    duet("run", "--num-tasks", 2, "--trials", 1, "--slips", 0, "--out", "run")
    episodes = Path("run/episodes.jsonl")
    first, second = map(json.loads, episodes.read_bytes().splitlines())
    step = next(i for i, event in enumerate(first["events"]) if event["type"] == "result")
    first["events"][step]["text"] = "Something else"
    episodes.write_text(f"{json.dumps(first)}\n{json.dumps(second)}\n", encoding="utf-8")
    edited, untouched = duet("grade", "run", "--json").lines
    assert (edited["strict"], untouched["strict"], untouched["findings"]) == (1, 1, [])
    assert [(f["kind"], f["step"]) for f in edited["findings"]] == [("replay_mismatch", step)]


def test_an_agent_can_be_a_function_in_the_working_folder(duet, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    hostile = "[bold]\\x1b[2J"
    Path("my_agent.py").write_text(f"def act(view):\n    raise ValueError('{hostile}')\n", "utf-8")
    ran = duet("run", "--agent", "my_agent:act", "--num-tasks", 1, "--trials", 1)
    assert (ran.status, hostile in ran.words, "\x1b" in ran.out) == (0, True, False)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run telcom", "Did you mean 'telecom'"),
        ("run --task-ids mms-1", "has no task 'mms-1'"),
        ("run --split tset", "Did you mean 'test'"),
        ("run --agent playbok", "Did you mean 'playbook'"),
        ("run --agent nobody/model", "Unknown provider 'nobody'"),
        ("run --agent openai/gpt-4.1", "Set OPENAI_API_KEY"),
        ("run --agent missing:act", "Cannot load the agent missing:act"),
        ("run --agent m --agent-url http://127.0.0.1:9 --agent-args {", "not valid JSON"),
        ("run --customer idle", "plays the agent"),
        ("run --suite official", "duet data fetch"),
        ("run --suite official --data nowhere", "does not exist"),
        ("run --trials 0", "at least 1"),
        ("run --trials many", "--trials"),
        ("run --slips 2", "from 0 to 1"),
        ("run --colour", "Unknown option"),
        ("report nowhere", "does not exist"),
        ("grade .", "results.json"),
        ("generate retail --count 1 --out x", "duet generate needs --seed"),
        ("run --max-retries 3", "--agent-args"),
        ("run -d banking --agent idle --retrieval-config bm26", "bm25"),
        ("run --agent-name mine", "--agent-name is for a remote or Python agent"),
    ],
)
def test_bad_input_gets_a_short_message_and_status_2(duet, arguments, message):
    ran = duet(*arguments.split())
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert message in ran.err
    assert not Path("runs").exists()


def test_list_shows_domains_and_a_domains_tasks(duet):
    assert {"telecom", "retail"} <= {d["name"] for d in duet("list", "--json").json["domains"]}
    telecom = duet("list", "telecom", "--json").json
    sides = [tool["side"] for tool in telecom["tools"]]
    assert (sides.count("agent"), sides.count("customer"), len(telecom["tasks"])) == (13, 30, 120)
    assert telecom["tasks"][0]["id"] in duet("list", "telecom").out


@pytest.mark.slow
def test_a_narrow_locale_and_an_awkward_model_name_do_no_harm():
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    with ChatServer(lambda body: {"content": "Grüße, τ 📶"}) as server:
        ran = in_subprocess(
            *("run", "--agent", "org/qwen3:8b", "--agent-url", server.url, "--no-preflight"),
            *("--num-tasks", 1, "--trials", 1),
            env=os.environ | ascii_only,
        )
    (folder,) = Path("runs").iterdir()
    assert (ran.status, set(folder.name) & set('<>:"/\\|?*')) == (0, set())
    assert "Grüße, τ 📶" in (folder / "episodes.jsonl").read_text(encoding="utf-8")
    for command in (["grade", folder], ["--help"], ["list"]):
        assert in_subprocess(*command, env=os.environ | ascii_only).status == 0


@pytest.mark.slow
@pytest.mark.parametrize("verb", ["run", "check", "report", "export", "overrule"])
def test_help_lists_the_flags(duet, verb):
    assert "--data" in duet(verb, "--help").out


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"pydantic", "asyncio"}),
        (["run", "--num-tasks", "1"], {"aiohttp", "pydantic_ai", "genai_prices"}),
    ],
)
def test_nothing_heavy_is_imported_before_it_is_needed(arguments, unwanted):
    code = f"import sys, duetbench._commands.cli as c; c.main({arguments}); print(*sys.modules)"
    modules = set(in_subprocess("-c", code, command=[sys.executable]).out.split())
    assert "duetbench._commands.cli" in modules
    assert not unwanted & modules


@pytest.mark.parametrize("command", ["run", "ablate", "serve", "grade"])
def test_help_sorts_every_setting_under_a_subject(duet, command):
    words = duet(command, "--help").words
    assert words.index("─ Tasks ─") < words.index("─ Grading ─") < words.index("--judge-url")
    assert "─ Parameters ─" not in words
