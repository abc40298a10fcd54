"""What the first release stored opens whole. Never make the samples again to pass a test here.

`playbook-run` is finished and has an accepted outcome. `model-run` was killed: it has one graded
trial, one cut off by an outage, one in the journal and one that never began.
"""

import base64
import csv
import gzip
import json
import re
import shutil
from pathlib import Path

import pytest

import duetbench
from duetbench import InputError
from tests.formats.stand_in import respond
from tests.support.chat_server import ChatServer
from tests.support.running import models, records, said

SAMPLES = Path(__file__).parent / "version_1"
RUNS = ["playbook-run", "model-run"]
DOMAINS = ["telecom", "airline", "retail", "banking"]


@pytest.fixture(autouse=True)
def samples(apart):
    shutil.copytree(SAMPLES, ".", dirs_exist_ok=True)


def lines(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def kept(stored, read):
    """What was read, without the keys that the file did not have."""
    if isinstance(stored, dict) and isinstance(read, dict):
        return {key: kept(stored[key], read[key]) for key in read if key in stored}
    if isinstance(stored, list) and isinstance(read, list) and len(stored) == len(read):
        return [*map(kept, stored, read)]
    return read


@pytest.mark.parametrize("run", RUNS)
def test_every_stored_field_is_read(run):
    read = {record.id: record.model_dump(mode="json") for record in records(run)}
    for stored in lines(f"{run}/episodes.jsonl"):
        assert kept(stored, read.pop(stored["id"])) == stored
    assert not read
    setup = json.loads(Path(run, "run.json").read_bytes())["setup"]
    assert kept(setup, dict(duetbench.report(run).setup)) == setup


@pytest.mark.parametrize("index", [True, False], ids=["with its index", "without"])
def test_the_scores_are_as_they_were(index):
    for run in () if index else RUNS:
        Path(run, "scores.jsonl").unlink()
    finished, killed = map(duetbench.report, RUNS)
    assert (finished.planned, finished.graded, finished.overrules) == (4, 4, 1)
    assert finished.scores["strict"].pass_hat_k == {1: 0.5, 2: 0}
    assert finished.scores["overruled"].pass_hat_k == {1: 0.75, 2: 0.5}
    assert finished.failures_by_party == {"customer": {"skipped_step": 2}}
    assert (killed.planned, killed.graded, killed.failures) == (4, 1, {"wrong_handoff": 1})
    assert killed.ungraded_causes == {"not_run": 2, "outage": 1}
    assert killed.usage["agent"].cost == pytest.approx(0.0009)


@pytest.mark.slow
@pytest.mark.parametrize("run", RUNS)
def test_a_run_is_graded_verified_shown_and_exported(run):
    stored = {one["id"]: one["grade"].get("strict") for one in lines(f"{run}/episodes.jsonl")}
    assert {one.id: one.strict for one in duetbench.grade(run).episodes} == stored
    assert not duetbench.verify(run).mismatches
    duetbench.report(run, html="report.html")
    packed = re.findall(rb'application/gzip"[^>]*>([^<]+)', Path("report.html").read_bytes())
    page = b"".join(gzip.decompress(base64.b64decode(part)) for part in packed).decode()
    assert [one for one in stored if one not in page] == []
    duetbench.export(run, format="csv", out="run.csv")
    with Path("run.csv").open(encoding="utf-8-sig", newline="") as table:
        assert {row["id"] for row in csv.DictReader(table)} == set(stored)
    assert duetbench.export(run, format="tau2", out="tau2.json").episodes == len(stored)
    for file in (SAMPLES / run).iterdir():
        assert Path(run, file.name).read_bytes() == file.read_bytes()


def test_a_killed_run_resumes_without_asking_for_a_stored_reply_again():
    task_ids = json.loads(Path("model-run/run.json").read_bytes())["task_ids"]
    before = Path("model-run/episodes.jsonl").read_bytes()
    with ChatServer(respond) as server:
        options = models(server, "agent") | {"trials": 2, "task_ids": task_ids}
        assert duetbench.run("retail", **options, out="model-run").graded == 4
    replies_so_far = sorted(said(request.body) for request in server.requests)
    assert replies_so_far == sorted([*range(4), *range(1, 4), *range(2, 4)])
    assert Path("model-run/episodes.jsonl").read_bytes().startswith(before)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("domain", "file"),
    [*((one, f"{one}.jsonl") for one in DOMAINS), ("telecom", "playbook-run/accepted-tasks.jsonl")],
)
def test_a_task_file_is_read_whole_and_its_tasks_can_be_passed(domain, file):
    read = [task.model_dump(mode="json") for task in duetbench.load_suite(domain, file).select()]
    assert kept(lines(file), read) == lines(file)
    for agent, score in ("oracle", 1), ("idle", 0):
        summary = duetbench.run(domain, suite=file, agent=agent, trials=1, slips=0, out=agent)
        assert (summary.graded, summary.headline.pass_hat_k[1]) == (2, score)


def test_a_domain_folder_runs():
    assert not duetbench.check("gym").problems
    summary = duetbench.run("gym", agent="oracle", trials=1, slips=0, require="conduct>=1")
    assert (summary.graded, summary.headline.pass_hat_k[1], summary.exit_status) == (2, 1, 0)


@pytest.mark.parametrize(
    ("file", "opening"),
    [
        ("playbook-run/run.json", lambda: duetbench.report("playbook-run")),
        ("playbook-run/overrules.jsonl", lambda: duetbench.report("playbook-run")),
        ("retail.jsonl", lambda: duetbench.load_suite("retail", "retail.jsonl")),
    ],
)
def test_a_newer_format_is_refused_and_left_alone(file, opening):
    newer = Path(file).read_bytes().replace(b'"format": ', b'"format":')
    newer = newer.replace(b'"format":1', b'"format":999,"novelty":true')
    Path(file).write_bytes(newer)
    with pytest.raises(InputError, match=r"format 999, and this .* up to \d+\. Upgrade duetbench"):
        opening()
    assert Path(file).read_bytes() == newer
