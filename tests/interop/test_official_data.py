"""Finding the official data, telling which release it is, and refusing it when damaged."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from duetbench import Domain, InputError
from duetbench._domains.retail.official import official_suite
from duetbench._tasks.official import release
from duetbench._tasks.official.checkout import MissingData
from duetbench._tasks.official.suites import OfficialData
from tests.support.outside import shared


def copied(root, domain):
    for folder in (f"domains/{domain}", "user_simulator"):
        for file in shared(f"official/data/tau2/{folder}").rglob("*.*"):
            target = root / file.relative_to(shared("official"))
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
    return root / "data/tau2/domains" / domain


@pytest.fixture
def retail(tmp_path):
    return copied(tmp_path, "retail")


def edit(file, change):
    file.write_text(json.dumps(change(json.loads(file.read_bytes()))), encoding="utf-8")


def test_the_table_of_digests_describes_the_official_files():
    data = [entry for entry in release.files() if not entry.name.startswith("src/")]
    for entry in data:
        contents = [shared(f"official/{path}").read_bytes() for path in entry.paths]
        assert entry.matches(contents), entry.name
        assert sum(map(len, contents)) == entry.size
    banking = shared("official/data/tau2/domains/banking_knowledge")
    listed = {path for entry in data for path in entry.paths if "banking" in path}
    assert len(listed) == sum(file.is_file() for file in banking.rglob("*"))


@pytest.mark.parametrize("domain", ["airline", "retail", "telecom", "telecom-workflow"])
def test_the_pinned_release_is_recognised(official, domain):
    assert official(domain).release == "1.0.1"


def test_a_crlf_checkout_is_the_same_release(official, retail, tmp_path):
    for file in retail.iterdir():
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    suite = official_suite(tmp_path / "data")
    assert (suite.release, suite.domain.policy) == ("1.0.1", official("retail").domain.policy)


def test_edited_files_are_named(retail, tmp_path):
    (retail / "policy.md").write_text("Say yes.", encoding="utf-8")
    assert official_suite(tmp_path).release == "not 1.0.1: policy.md differs"
    edit(retail / "tasks.json", lambda tasks: tasks[::-1])
    assert official_suite(tmp_path).release == "not 1.0.1: policy.md and tasks.json differ"


def test_errata_apply_only_to_the_releases_own_tasks(retail, tmp_path):
    (retail / "policy.md").write_text("Say yes.", encoding="utf-8")
    assert official_suite(tmp_path).errata
    edit(retail / "tasks.json", lambda tasks: tasks[::-1])
    assert not official_suite(tmp_path).errata


def test_a_folder_of_task_files_is_the_release_only_when_none_is_missing(tmp_path):
    folder = copied(tmp_path, "banking_knowledge")
    suite = OfficialData(tmp_path, "banking_knowledge").suite(Domain("banking"))
    assert (suite.release, len(suite.tasks)) == ("1.0.1", 97)
    for name in ("task_002.json", "task_010.json"):
        kept = (folder / "tasks" / name).rename(tmp_path / name)
        suite = OfficialData(tmp_path, "banking_knowledge").suite(Domain("banking"))
        assert suite.release.startswith("not 1.0.1: task_")
        kept.rename(folder / "tasks" / name)


def test_splits_follow_the_order_of_the_task_file(retail, tmp_path):
    edit(retail / "split_tasks.json", lambda splits: splits | {"test": ["9", "10", "2"]})
    assert [task.id for task in official_suite(tmp_path).select("test")] == ["2", "9", "10"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("tasks.json", lambda tasks: {"tasks": 3}, "must hold a list"),
        ("tasks.json", lambda tasks: [], "not empty"),
        ("tasks.json", lambda tasks: [*tasks, 7], "task 115 is not an object"),
        ("tasks.json", lambda tasks: [*tasks, tasks[3]], "two tasks have the id '3'"),
        ("tasks.json", lambda tasks: tasks[1:], "no task '0'"),
        ("tasks.json", lambda tasks: [{"id": "0"}, *tasks[1:]], "Task 0 is not a valid"),
        ("split_tasks.json", lambda splits: list(splits), "must hold an object"),
        ("split_tasks.json", lambda splits: {"base": "012"}, "not a list of task ids"),
        ("split_tasks.json", lambda splits: {"base": []}, "not a list of task ids"),
        ("split_tasks.json", lambda splits: {"test": splits["test"]}, "no split 'base'"),
        ("db.json", lambda tables: list(tables), "must hold an object"),
    ],
)
def test_a_wrong_file_is_an_error_and_not_a_smaller_benchmark(
    retail, tmp_path, name, change, message
):
    edit(retail / name, change)
    with pytest.raises(InputError, match=message):
        official_suite(tmp_path).select()


@pytest.mark.parametrize("content", [b'[{"id": "0"', b"\xff\xfe\x00", b""])
def test_a_corrupt_task_file_is_named(retail, tmp_path, content):
    (retail / "tasks.json").write_bytes(content)
    with pytest.raises(InputError, match=r"tasks\.json is damaged"):
        official_suite(tmp_path)


def test_without_data_the_error_names_the_command_that_gets_it():
    with pytest.raises(MissingData, match="duet data fetch"):
        official_suite(None)


def test_a_wrong_folder_is_not_taken_for_missing_data(tmp_path):
    with pytest.raises(InputError, match="does not exist") as error:
        official_suite(tmp_path)
    assert not isinstance(error.value, MissingData)


def test_files_are_read_as_utf8_under_any_locale(official):
    code = (
        "from duetbench._domains.telecom.official import official_suite as s; "
        "print(ascii(s(None).domain.policy))"
    )
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    env = os.environ | plain | {"DUETBENCH_DATA": str(shared("official"))}
    printed = subprocess.check_output([sys.executable, "-c", code], env=env, text=True)
    policy = official("telecom").domain.policy
    assert not policy.isascii()
    assert printed.strip() == ascii(policy)
