import os
import signal
from functools import partial

import pytest

from duetbench._system.secrets import KNOWN
from tests.support.running import in_process

_SETTINGS = ("DUETBENCH_DATA", "DUETBENCH_DATA_URL", "OPENAI_BASE_URL", "OPENAI_API_BASE")


def pytest_configure():
    """A shell's background job ignores Ctrl-C, and so would every process that a test starts."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def apart(tmp_path, monkeypatch):
    """No test sees the user's keys, data or `.env`, or leaves a run folder in the checkout."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DUETBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(KNOWN, "_secrets", {})
    for name in list(os.environ):
        if name in _SETTINGS or name.endswith("_API_KEY"):
            monkeypatch.delenv(name)


@pytest.fixture
def duet(capsys):
    """Runs the command line in this process."""
    return partial(in_process, capsys)
