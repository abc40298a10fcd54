"""A first official run, on a terminal, offers the download."""

import os
import subprocess

import pytest

from tests.support.chat_server import ChatServer
from tests.support.running import DUET

pty = pytest.importorskip("pty")


@pytest.mark.slow
@pytest.mark.parametrize(("answer", "message"), [("n", "duet data fetch"), ("y", "405")])
def test_the_download_starts_only_on_a_yes(answer, message):
    ours, theirs = pty.openpty()
    os.write(ours, f"{answer}\n".encode())
    with ChatServer(lambda body: None) as server:  # It refuses every GET, with status 405.
        environment = os.environ | {"DUETBENCH_DATA_URL": server.origin, "TERM": "xterm"}
        command = [*DUET, "run", "--suite", "official"]
        status = subprocess.call(command, stdin=theirs, stderr=theirs, env=environment)
    os.close(theirs)
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    assert (status, "Download it" in shown, message in shown) == (2, True, True)
