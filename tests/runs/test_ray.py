import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import duetbench
from tests.runs.ray_cluster import RUN
from tests.support.outside import need
from tests.support.running import played
from tests.support.stub import stub

pytestmark = pytest.mark.slow

# Every process in the namespace ends with the first.
ISOLATED = ["unshare", "--net", "--pid", "--fork", "--mount-proc", "--kill-child"]


def test_a_cluster_of_two_nodes_finishes_a_run_while_one_is_killed():
    need(find_spec("ray"), "ray is not installed")
    need(shutil.which("unshare") and shutil.which("ip"), "needs unshare and ip (iproute2)")
    isolated = ISOLATED + ["--map-root-user"] * (os.geteuid() != 0)
    need(not subprocess.run([*isolated, "true"]).returncode, "cannot make a network namespace")
    done = subprocess.run(
        [*isolated, sys.executable, "-m", "tests.runs.ray_cluster"],
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])},
        stdout=subprocess.PIPE,
        timeout=500,
        check=True,
    )
    ran = json.loads(done.stdout)
    assert ran["status"] == 0, ran["err"]
    assert "A worker was lost" in ran["err"]
    assert ran["out"].startswith("{"), ran["out"]
    with stub("--turns", 4) as server:
        alone = duetbench.run(**server.options(), **RUN, out="alone")
        needed = server.stats()["requests"]
    assert played("cluster") == played("alone")
    assert json.loads(ran["out"])["graded"] == alone.graded == 60
    assert needed <= ran["requests"] <= needed + RUN["concurrency"]


def test_without_the_extra_the_error_names_it(duet, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.delitem(sys.modules, "duetbench._runs.workers.cluster", raising=False)
    ran = duet("run", "--ray", "auto", "--out", "run")
    assert (ran.status, "duetbench[ray]" in ran.words, Path("run").exists()) == (2, True, False)
