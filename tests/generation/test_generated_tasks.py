"""`duet generate`, the iterator behind it, and the files that it writes."""

import json
import os
from itertools import islice
from pathlib import Path

import pytest

import duetbench
from duetbench import InputError, Suite, load_suite
from duetbench.kit import split_of
from tests.support import library
from tests.support.outside import shared
from tests.support.running import in_subprocess, records

FILE = Path("tasks.jsonl")
ORACLE = ("--agent", "oracle", "--trials", 1, "--slips", 0, "--json")


def some(count, domain="telecom", **settings):
    return list(islice(duetbench.generate(domain, **{"seed": 1, **settings}), count))


@pytest.fixture
def generate(duet):
    def command(*flags, domain="telecom", count=4, out=FILE):
        return duet("generate", domain, "--count", count, "--seed", 1, "--out", out, *flags)

    return command


def score(summary, verdict="strict"):
    return summary["scores"][verdict]["pass_hat_k"]["1"]


def test_a_users_domain_gives_the_same_sound_and_new_tasks_twice():
    suite = library.suite()
    tasks = some(100, suite)
    assert tasks == some(100, library.suite())
    solutions = [str(task.solution) for task in (*tasks, *suite.tasks.values())]
    assert len(set(solutions)) == len(solutions)
    fresh = Suite.of(suite.domain, tasks)
    assert duetbench.check(fresh).problems == []
    for agent, expected in (("oracle", 1), ("idle", 0)):
        assert score(duetbench.run(fresh, agent=agent, trials=1).to_json()) == expected


@pytest.mark.slow
def test_a_maker_that_has_run_dry_says_so_and_does_not_hang():
    with pytest.raises(InputError, match="all repeats"):
        some(61, library.suite(), difficulty=10)


def test_a_suite_without_a_maker_says_so_at_once():
    with pytest.raises(InputError, match="no maker"):
        duetbench.generate(Suite.of(library.library(), []), seed=1)


def test_tasks_go_round_the_dial_unless_it_is_set():
    assert [task.tags["difficulty"] for task in some(10)] == list(range(1, 11))
    assert {task.tags["difficulty"] for task in some(5, difficulty=7)} == {7}


@pytest.mark.parametrize("split", ["train", "test"])
def test_a_split_keeps_to_its_customers(split):
    assert {split_of(task.tags["customer"]) for task in some(20, split=split)} == {split}


@pytest.mark.slow
def test_one_seed_gives_the_same_bytes_in_any_process(generate):
    assert generate(count=20).status == 0
    arguments = "generate", "telecom", "--count", 20, "--seed", 1, "--out", "again"
    assert in_subprocess(*arguments, env={**os.environ, "PYTHONHASHSEED": "7"}).status == 0
    assert FILE.read_bytes() == Path("again").read_bytes()
    assert len(FILE.read_bytes().splitlines()) == 20
    assert load_suite("telecom", FILE).select() == some(20)


@pytest.mark.slow
@pytest.mark.parametrize("data", ["builtin", "official"])
@pytest.mark.parametrize("domain", ["telecom", "airline", "retail"])
def test_a_file_is_checked_run_and_graded_on_the_data_that_it_names(duet, generate, domain, data):
    where = ("--data", shared("official")) if data == "official" else ()
    assert generate("--suite", data, *where, domain=domain, count=20).status == 0
    checked = duet("check", domain, "--suite", FILE, *where, "--json")
    assert (checked.status, checked.json["tasks"]) == (0, 20)
    ran = duet("run", domain, "--suite", FILE, *where, *ORACLE, "--out", "run").json
    assert (list(ran["scores"]), score(ran)) == (["strict"], 1)
    FILE.unlink()
    graded = duet("grade", "run", "--json").lines
    assert [(line["strict"], line["reference"]) for line in graded] == [(1, None)] * 20


@pytest.mark.slow
def test_generated_tasks_on_official_data_have_its_words_and_none_of_its_quirks(generate):
    generate("--suite", "official", "--data", shared("official"))
    fresh, official = (
        load_suite("telecom", s, data=shared("official")) for s in (FILE, "official")
    )
    assert (fresh.domain.policy, fresh.wording.digest) == (
        official.domain.policy,
        official.wording.digest,
    )
    assert official.domain.quirks
    assert not fresh.domain.quirks


def test_a_file_brings_its_policy_variant_to_the_run_and_its_grading(duet, generate):
    generate("--policy-variant", 3)
    policy = load_suite("telecom", FILE).domain.policy
    assert policy == load_suite("telecom", policy_variant=3).domain.policy
    assert policy != load_suite("telecom").domain.policy
    assert duet("run", "--suite", FILE, *ORACLE, "--out", "run").status == 0
    assert json.loads(Path("run/run.json").read_bytes())["setup"]["policy_variant"] == 3
    assert "another policy" in duet("list", "telecom", "--suite", FILE, "--policy-variant", 4).words


def test_a_variant_of_the_built_in_suite_is_graded_again_as_that_variant(duet):
    flags = "--num-tasks", 25, *ORACLE, "--out", "run"
    assert score(duet("run", "--policy-variant", 3, *flags).json) == 1
    standard = load_suite("telecom").tasks
    assert any(r.task.expect != standard[r.task_id].expect for r in records("run"))
    assert {line["strict"] for line in duet("grade", "run", "--fresh-tasks", "--json").lines} == {1}
    assert "policy_variant" in duet("run", *flags).words


def test_the_workflow_domain_takes_telecoms_tasks(generate):
    generate()
    assert "Stage A" in load_suite("telecom-workflow", FILE).domain.policy


SAVED_AS = {
    "a byte order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "CRLF and blank lines": lambda text: text.replace("\n", "\r\n \r\n").encode(),
    "an array": lambda text: json.dumps([*map(json.loads, text.splitlines())], indent=2).encode(),
}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(generate, save):
    generate()
    FILE.write_bytes(save(FILE.read_text(encoding="utf-8")))
    assert load_suite("telecom", FILE).select() == some(4)


DAMAGE = {
    "Upgrade duetbench": lambda text: text.replace('"format":1', '"format":2,"more":0'),
    "of the domain 'retail', not of 'telecom'": lambda text: text.replace('"telecom"', '"retail"'),
    "separate files": lambda text: text.replace('"builtin"', '"builtin","policy_variant":1', 1),
    "line 4, is not one task": lambda text: text[:-40],
    "line 5: customer: Field required": lambda text: text + '{"id": "x"}',
    "holds no tasks": lambda text: "\n",
}


@pytest.mark.slow
@pytest.mark.parametrize("command", ["run", "check", "list"])
@pytest.mark.parametrize("message", DAMAGE)
def test_a_file_that_does_not_fit_is_refused_with_the_reason(duet, generate, command, message):
    generate()
    FILE.write_text(DAMAGE[message](FILE.read_text(encoding="utf-8")), encoding="utf-8")
    ran = duet(command, "telecom", "--suite", FILE)
    assert ran.status == 2
    assert message in ran.words


def test_two_files_that_define_one_task_differently_are_caught_once_joined(duet, generate):
    generate(count=1)
    text = FILE.read_text(encoding="utf-8")
    FILE.write_text(text + text.replace('"wants":"', '"wants":"Hello. '), encoding="utf-8")
    ran = duet("check", "telecom", "--suite", FILE)
    assert ran.status == 1
    assert "A task is defined twice (1) s1-1:" in ran.words
    assert duet("run", "--suite", FILE).status == 2


def test_only_generated_tasks_are_overwritten(generate):
    assert [generate().status, generate(count=2).status] == [0, 0]
    own = library.task(library.WAIVE).model_dump_json().encode()
    for precious in (b"Notes", FILE.read_bytes() + own):
        FILE.write_bytes(precious)
        assert "Choose another --out" in generate().words
        assert FILE.read_bytes() == precious
    assert generate(out=".").status == generate(out=FILE / "below").status == 2


@pytest.mark.slow
def test_a_failure_on_the_way_leaves_the_earlier_file_whole(generate):
    generate()
    before = FILE.read_bytes()
    ran = generate("--suite", "official", "--data", shared("official"), "--split", "train")
    assert ran.status == 2
    assert "No customer of this data who could call is in the split 'train'" in ran.words
    assert (FILE.read_bytes(), list(Path().iterdir())) == (before, [FILE])


@pytest.mark.parametrize(
    ("flags", "count", "message"),
    [
        (("--difficulty", 11), 1, "from 1 to 10"),
        (("--difficulty", 0), 1, "from 1 to 10"),
        ((), 0, "at least 1"),
        (("--suite", "official", "--policy-variant", 1), 1, "no variants"),
    ],
)
def test_bad_settings_write_nothing(generate, flags, count, message):
    ran = generate(*flags, count=count)
    assert (ran.status, FILE.exists()) == (2, False)
    assert message in ran.words
