"""A real model on loopback: SmolLM2-135M-Instruct under llama.cpp."""

import os
import socket
import subprocess
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from tests.support.outside import PROJECT, need

START_SECONDS = 120


@contextmanager
def llama_server(context=8192, slots=1):
    """Yield the base URL. The model takes any name, and its slots share the context.

    It calls tools only when it must, so give tools `enum` arguments and set `max_tokens`.
    """
    folder = os.environ.get("DUETBENCH_TEST_LLAMA")
    program, model = (
        Path(folder or "", "llama.cpp/bin/llama-server"),
        Path(folder or "", "model.gguf"),
    )
    need(
        folder and program.exists() and model.exists(),
        "no real model: run .ci/real-model.sh DIR and set DUETBENCH_TEST_LLAMA to DIR",
    )
    port = _free_port()
    command = [
        *(program, "--model", model, "--host", "127.0.0.1", "--port", str(port)),
        *("--ctx-size", str(context), "--parallel", str(slots), "--kv-unified"),
        *("--threads", "1", "--offline", "--no-webui"),
        *("--jinja", "--chat-template-file", PROJECT / "tools/tools.jinja"),
    ]
    with tempfile.TemporaryFile() as log:
        server = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            if not _becomes_healthy(server, f"http://127.0.0.1:{port}/health"):
                log.seek(0)
                raise RuntimeError(f"llama-server did not start:\n{log.read().decode()[-2000:]}")
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()
            server.wait()


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _becomes_healthy(server, url):
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        try:
            without_proxy.open(url, timeout=5).close()
            return True
        except OSError:
            time.sleep(0.1)
    return False
