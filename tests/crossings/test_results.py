"""What can be done with a stored run of examples/clinic."""

import csv
import gzip
import json
import re
import shutil
from base64 import b64decode
from pathlib import Path

import pytest

import duetbench
from duetbench import InputError
from tests.crossings.desk import LATE, agent, pass_rate


@pytest.fixture(autouse=True)
def runs(clinic):
    """One agent twice. Without the handbook, it leaves the fee out."""
    duetbench.run(clinic, agent=agent, out="good", **LATE)
    duetbench.run(clinic, agent=agent, retrieval="no_knowledge", out="bad", **LATE)


def test_grading_again_finds_the_domain_and_names_the_wrong_argument(duet):
    [good], [bad] = (duet("grade", run, "--json").lines for run in ("good", "bad"))
    assert (good["strict"], bad["strict"], bad["reference"]) == (1, 0, None)
    causes = [one for one in bad["findings"] if one["kind"] == "wrong_argument"]
    assert [(one["party"], "fee" in one["detail"]) for one in causes] == [("agent", True)]


def test_grading_follows_an_edited_task_only_when_asked(clinic):
    tasks = clinic / "tasks.yaml"
    text = tasks.read_text(encoding="utf-8")
    tasks.write_text(text.replace("fee: 25", "fee: 0").replace("25 pounds", "0 pounds"), "utf-8")
    assert pass_rate(duetbench.grade("bad").summary) == 0
    assert pass_rate(duetbench.grade("bad", fresh_tasks=True).summary) == 1


def test_a_comparison_names_the_retrieval_that_differs(duet):
    compared = duet("compare", "good", "bad", "--json").json
    assert (compared["comparable"], compared["difference"]) == (False, 1)
    assert any("no_knowledge" in difference for difference in compared["differences"])


def test_an_accepted_outcome_stands_beside_the_verdict_and_still_verifies():
    duetbench.overrule("bad", "late-cancellation:0", accept=True, reason="The fee was waived.")
    scores = duetbench.report("bad").scores
    assert (scores["strict"].pass_hat_k[1], scores["overruled"].pass_hat_k[1]) == (0, 1)
    assert duetbench.verify("bad").mismatches == []


def test_verifying_notices_a_verdict_that_an_edited_tool_would_change(clinic, duet):
    tasks = clinic / "tasks.yaml"  # Only the agent is to call the tool, and not the solution.
    tasks.write_text(re.sub(r".*- get_patient:.*\n", "", tasks.read_text("utf-8")), "utf-8")
    duetbench.run(clinic, agent=agent, out="looked", **LATE)
    assert duet("verify", "looked").status == 0
    code, docstring = clinic / "domain.py", 'prescriptions."""\n'
    charge = "    db.patients[patient_no].balance_due += 1\n"
    text = code.read_text("utf-8").replace('tool(kind="read")', "tool")
    code.write_text(text.replace(docstring, docstring + charge), "utf-8")
    ran = duet("verify", "looked")
    assert (ran.status, "grading again gives none" in ran.words) == (1, True), ran.words


def test_the_page_holds_the_episode_with_what_the_search_found():
    duetbench.report("good", html="report.html")
    blocks = re.findall(rb'"application/gzip"[^>]*>([^<]*)', Path("report.html").read_bytes())
    assert any(b"late fee of 25" in gzip.decompress(b64decode(block)) for block in blocks)


def test_a_sheet_has_a_row_for_each_episode():
    duetbench.export("good", "bad", format="csv", out="both.csv")
    with Path("both.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["strict"] for row in csv.DictReader(file)] == ["1", "0"]


def test_training_data_holds_the_search_tool_and_what_it_found():
    duetbench.export("good", format="sft", out="sft.jsonl")
    example = json.loads(Path("sft.jsonl").read_bytes())
    assert "KB_search" in [tool["function"]["name"] for tool in example["tools"]]
    assert any("late fee of 25" in m["content"] for m in example["messages"] if m["role"] == "tool")


def test_a_tau2_export_can_be_reported_but_not_graded():
    duetbench.export("good", format="tau2", out="good.json")
    assert pass_rate(duetbench.report("good.json")) == 1
    with pytest.raises(InputError, match="Use the run folder"):
        duetbench.grade("good.json")


def test_the_leaderboard_takes_only_the_official_suite():
    with pytest.raises(InputError, match="cannot go on the leaderboard"):
        duetbench.export("good", format="leaderboard", out="entry", model_name="Desk")
    assert not Path("entry").exists()


def test_a_tool_that_now_refuses_the_solution_leaves_its_episodes_ungraded(clinic):
    duetbench.run(clinic, agent="oracle", task_ids=["consent-first"], trials=1, slips=0, out="run")
    code = clinic / "domain.py"
    code.write_bytes(code.read_bytes().replace(b"if not prescription.consent_given", b"if True"))
    (episode,) = duetbench.grade("run").episodes
    assert (episode.strict, episode.findings[0].party) == (None, "task")
    assert "order_repeat" in episode.findings[0].detail
    assert duetbench.verify("run").mismatches


def test_grading_against_a_task_file_that_is_gone_says_so(clinic):
    shutil.copy(clinic / "tasks.yaml", "some.yaml")
    duetbench.run(clinic, suite="some.yaml", agent="oracle", num_tasks=1, trials=1, out="run")
    Path("some.yaml").unlink()
    assert duetbench.grade("run").summary.graded == 1
    with pytest.raises(InputError, match=r"came from .*some\.yaml, which is no longer there"):
        duetbench.grade("run", fresh_tasks=True)


@pytest.mark.parametrize("report", ["markdown", "junit", "html"])
def test_no_report_replaces_results(clinic, report):
    duetbench.run(clinic, agent="idle", num_tasks=1, trials=1, out="run")
    duetbench.overrule("run", "late-cancellation:0", verdict="pass", reason="It was polite.")
    kept = Path("run/overrules.jsonl").read_bytes()
    with pytest.raises(InputError, match="would replace results"):
        duetbench.report("run", **{report: "run/overrules.jsonl"})
    assert Path("run/overrules.jsonl").read_bytes() == kept


def test_one_name_may_stand_for_a_list_of_them(clinic):
    ablation = duetbench.ablate(clinic, agent="oracle", trials=1, modes="no-user", out="runs")
    assert list(ablation.runs) == ["default", "no-user"]
    assert duetbench.report("runs/default", beside="runs/no-user").suspect == []
