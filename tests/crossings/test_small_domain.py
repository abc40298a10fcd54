"""Features used together, on a domain of one table that lacks what some of them need."""

from itertools import islice

import pytest

import duetbench
from duetbench import Call, Db, Domain, InputError, Row, Scenario, Table, Task, rl
from duetbench._commands.ablate import AblateOptions, Ablating
from duetbench.kit import Atom, Case
from tests.support.running import in_process


class Patient(Row):
    patient_id: str
    signed: bool = False


class ClinicDb(Db):
    patients = Table(Patient, key="patient_id")


def clinic(ticket=lambda patient: None):
    """Its cases pay no heed to the split, like those of the manual's example."""
    patients = [{"patient_id": f"P{number}"} for number in range(40)]
    domain = Domain("clinic", db=ClinicDb, policy="Have it signed.", data={"patients": patients})

    @domain.tool(side="customer")
    def sign(db, patient_id: str):
        """Sign the consent form."""
        db.patients[patient_id].signed = True

    @domain.cases
    def draw(db, dice, difficulty, split):
        knows = {"patient_id": dice.pick(list(db.patients)).patient_id}
        customer = Scenario(wants="You want a video visit.", knows=knows)
        unsigned = Atom("unsigned", fix=[Call("sign", knows)])
        return Case(customer, [unsigned], ticket=ticket(knows["patient_id"]), documents=["video"])

    solution = [Call("sign", {"patient_id": "P0"})]
    first = Task(id="video", customer={"wants": "A video visit."}, expect={"solution": solution})
    return domain.suite([first])


def test_generated_splits_share_no_task_when_the_cases_ignore_the_split():
    train, test = (
        {str(task.solution) for task in islice(duetbench.generate(clinic(), seed=1, split=s), 8)}
        for s in ("train", "test")
    )
    assert len(train) == len(test) == 8
    assert not train & test


def test_a_generated_task_lists_the_documents_of_its_case():
    assert next(duetbench.generate(clinic(), seed=1)).documents == ("video",)


async def test_rl_passes_over_generated_tasks_that_its_mode_cannot_play():
    suite = clinic(ticket=lambda patient: f"{patient} wants video." if patient < "P2" else None)
    async with rl.Env(suite, generated=True, mode="no-user") as env:
        assert all([(await env.reset()).task.ticket for _ in range(10)])


@pytest.mark.slow
async def test_rl_says_so_when_no_generated_task_fits_its_mode():
    async with rl.Env(clinic(), generated=True, mode="no-user") as env:
        with pytest.raises(InputError, match="no-user mode needs a ticket, which none of"):
            await env.reset()


@pytest.mark.parametrize("domain", [None, "telecom"])
def test_an_export_of_other_tasks_is_never_graded_against_the_official_data(tmp_path, domain):
    duetbench.run("telecom", agent="oracle", num_tasks=1, trials=1, out=tmp_path / "run")
    duetbench.export(tmp_path / "run", format="tau2", out=tmp_path / "run.json")
    assert duetbench.report(tmp_path / "run.json").headline.pass_hat_k[1] == 1
    with pytest.raises(InputError, match="Use the run folder"):
        duetbench.grade(tmp_path / "run.json", domain=domain)


def test_an_ablation_by_phone_says_that_one_mode_is_in_text(tmp_path):
    url = "http://127.0.0.1:9/v1"  # Planning sends nothing.
    speech = {"recognition": "ear", "recognition_url": url, "customer_voices": ["echo"]}
    speech |= {"synthesis": "mouth", "synthesis_url": url, "agent_voice": "alloy"}
    options = AblateOptions(num_tasks=1, voice="control", voice_args=speech, out=tmp_path)
    assert any("gap includes the phone line" in note for note in Ablating(options).notes)


def test_rows_without_declared_tables_are_refused_at_once():
    with pytest.raises(InputError, match="Declare these with db="):
        Domain("clinic", data={"patients": [{"patient_id": "P1"}]})


def test_a_mode_that_a_task_does_not_fit_says_what_to_do(tmp_path):
    with pytest.raises(InputError, match=r"needs a ticket.* or give the task one"):
        duetbench.run(clinic(), agent="oracle", mode="no-user", out=tmp_path)


def test_a_gate_that_every_episode_failed_gives_no_bounds(tmp_path, capsys):
    duetbench.run(clinic(), agent="idle", trials=1, out=tmp_path)
    ran = in_process(capsys, "report", tmp_path, "--require", "pass^1>=1")
    assert "1 of 1 episodes on 1 task failed." in ran.words
    assert "confidence" not in ran.words


@pytest.mark.slow
def test_the_listing_of_a_domain_mentions_its_documents(capsys):
    assert "documents, which the agent gets at" in in_process(capsys, "list", "banking").words
