import json
from pathlib import Path

import pytest

from duetbench import InputError
from duetbench._tasks.task_files import read_tasks, write_tasks


@pytest.mark.parametrize("newer", [{"origin": {"format": 2}}, {"format": 2}])
def test_a_newer_format_is_refused_before_its_fields_are_and_is_not_replaced(newer):
    path, line = Path("tasks.jsonl"), json.dumps({"goal": "of another shape", **newer})
    path.write_text(line, encoding="utf-8")
    with pytest.raises(InputError, match=r"format 2.*Upgrade duetbench"):
        list(read_tasks(path))
    with pytest.raises(InputError, match="Upgrade duetbench"):
        write_tasks(path, [])
    assert path.read_text(encoding="utf-8") == line


def test_nan_in_a_task_is_refused(tmp_path):
    (path := tmp_path / "tasks.jsonl").write_text('{"id": "a", "data": {"n": NaN}}', "utf-8")
    with pytest.raises(InputError, match=r"line 1.* NaN is not a number"):
        list(read_tasks(path))
