"""A run folder opens and resumes after a copy, on another machine, and under a later release."""

import json
import linecache
import os
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

import duetbench
from duetbench import Call, InputError, Task
from duetbench._core.episode.wording import Wording
from tests.support import gym
from tests.support.outside import PROJECT
from tests.support.running import in_process, played, records

EPISODES = Path("run/episodes.jsonl")
SUITE = gym.suite(*map(gym.task, "abc"))


def run(**options):
    return duetbench.run(SUITE, **{"agent": "oracle", "trials": 2, "out": "run"} | options)


def contents():
    return {path.name: path.read_bytes() for path in Path("run").iterdir()}


@pytest.mark.parametrize(
    "rewrite",
    [lambda data: data.replace(b"\n", b"\r\n"), bytes.rstrip],
    ids=["line ends from Windows", "no last newline"],
)
def test_rewritten_files_open_whole_and_resume(rewrite):
    whole = run(out="whole").scores
    run()
    EPISODES.write_bytes(b"".join(EPISODES.read_bytes().splitlines(keepends=True)[:4]))
    for name, data in sorted(contents().items()):  # The index ends up the newest.
        Path("run", name).write_bytes(rewrite(data))
    kept = EPISODES.read_bytes()
    assert (duetbench.report("run").graded, len(records("run"))) == (4, 4)
    assert (run().scores, played("run")) == (whole, played("whole"))
    assert EPISODES.read_bytes().startswith(kept)


def test_an_index_that_is_newer_than_an_edit_is_not_believed():
    run()
    EPISODES.write_bytes(EPISODES.read_bytes().replace(b'"strict":1', b'"strict":0', 1))
    os.utime(EPISODES, (0, 0))
    assert duetbench.report("run").headline.pass_hat_k[1] == pytest.approx(5 / 6)


def test_reading_writes_nothing_to_the_folder():
    run()
    Path("run/scores.jsonl").unlink()
    before = contents()
    duetbench.report("run", html="report.html")
    duetbench.grade("run", domain=SUITE)
    duetbench.export("run", format="csv", out="run.csv")
    assert contents() == before


def test_paths_stand_only_under_local_and_follow_a_move():
    shutil.copytree(PROJECT / "examples/clinic", "here/clinic")

    def resumed(home):
        tasks, out = Path(home, "clinic/tasks.yaml").resolve(), Path(home, "run")
        duetbench.run(tasks.parent, suite=tasks, agent="oracle", trials=1, out=out)
        manifest = json.loads((out / "run.json").read_bytes())
        assert manifest.pop("local")["tasks"] == str(tasks)
        assert Path.cwd().name not in json.dumps(manifest)
        return (out / "episodes.jsonl").read_bytes()

    first = resumed("here")
    shutil.move("here", "there")
    for path in filter(Path.is_file, Path("there/clinic").rglob("*")):
        path.write_bytes(path.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))
    with pytest.raises(InputError, match="--domain"):
        duetbench.grade("there/run")
    assert resumed("there") == first
    assert duetbench.grade("there/run", fresh_tasks=True).summary.headline.pass_hat_k[1] == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "run --out run",
        "serve --port 0 --out run",
        "report run",
        "report run/episodes.jsonl",
        "grade run",
        "view run",
        "verify run",
        "compare run run",
        "overrule run",
        *(f"export run --format {name} --out x" for name in ("tau2", "sft", "csv", "leaderboard")),
    ],
)
def test_every_command_refuses_a_newer_format(command, capsys):
    Path("run").mkdir()
    Path("run/run.json").write_bytes(b'{"format": 2}')
    EPISODES.write_bytes(b'{"of": "another shape"}\n')
    before = contents()
    ran = in_process(capsys, *command.split())
    assert (ran.status, contents()) == (2, before)
    assert "has format 2" in ran.words
    assert "Upgrade duetbench" in ran.words


def test_fields_that_a_later_release_adds_change_no_hash():
    @dataclass(frozen=True)
    class LaterWording(Wording):
        farewell: str = "Goodbye."

    class LaterTask(Task):
        deadline: int | None = None
        languages: tuple[str, ...] = ("en",)

    tasks = list(SUITE.tasks.values())
    later = [LaterTask(**dict(task)) for task in tasks]
    assert replace(SUITE, wording=LaterWording()).hashes(later) == SUITE.hashes(tasks)
    assert SUITE.hashes([LaterTask(**dict(tasks[0]), deadline=1)]) != SUITE.hashes(tasks[:1])


def test_the_hashes_of_format_1_stay_as_they_are():
    """Were one to change, no run that has been stored could be resumed."""
    domain = duetbench.Domain("lamp", policy="Switch it on.")

    @domain.tool
    def switch(db, on: bool):
        """Switch the lamp."""

    solution = [Call("switch", {"on": True})]
    task = Task(id="dark", customer={"wants": "Light."}, expect={"solution": solution})
    templates = "agent oracle_plan no_user customer customer_with_tools agent_step customer_step"
    wording = Wording(**{name: name for name in [*templates.split(), "judge", "judge_request"]})
    suite = replace(duetbench.Suite.of(domain, [task]), wording=wording)
    assert suite.hashes([task]) == {
        "suite": "24828c773baec5f3",
        "policy": "cb72ce35bf6826ae",
        "data": "939f9937e170963c",
        "tools": "6bb6779d678685b8",
        "wording": "d2e5808df9bb9867",
        "tasks": "06e74d8c39866563",
    }


def test_a_player_from_an_edited_notebook_cell_is_another_player(monkeypatch):
    def from_cell(reply):
        source, names = f"def agent(view): return {reply!r}\n", {"__name__": "__main__"}
        monkeypatch.setitem(linecache.cache, "<cell>", (len(source), None, [source], "<cell>"))
        exec(compile(source, "<cell>", "exec"), names)
        return names["agent"]

    assert run(agent=from_cell("No.")).scores == run(agent=from_cell("No.")).scores
    with pytest.raises(InputError, match="agent code"):
        run(agent=from_cell("Never."))
