"""Follows a page of the manual as a reader would: block by block, in an empty folder.

Every `sh` and `python` block is run, and must exit with 0. The Python blocks of a page share their
names. A comment on the line above a block can say otherwise:

    <!-- exit 1 -->             the status that it must end with
    <!-- save as shop/a.py -->  the block, in any language, is that file
    <!-- stays running -->      a server, which has started once the port that it names is open
    <!-- interrupted -->        Ctrl-C is pressed once the models have had a hundred requests
    <!-- output -->             the last block printed this, where … stands for any text
    <!-- not run: REASON -->

This environment stands in for what `pip install` would bring, and `$CLONE` is the project. Models
named `openai/...`, or served at localhost:8000 or :11434, are a stand-in on loopback. Ports from
9000 to 9009 become free ones. `$ENTRY` is a published leaderboard entry.
"""

import ast
import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from unittest.mock import patch

from tests.support.chat_server import ChatServer, Raw
from tests.support.outside import PROJECT, SHARED, shared
from tests.support.running import Ran

_BLOCK = re.compile(r"(?ms)^(?:<!-- ([^\n]*?) -->\n)?```(\w*)\n(.*?)^```$")
_INSTALLING = re.compile(r"(?m)^(pip install|python3 -m venv|export CLONE=).*\n")
_MODEL_SERVER = re.compile(r"http://localhost:(8000|11434)\b")
_PORT = re.compile(r"\b900\d\b")
_PATIENCE = 600


@dataclass(frozen=True)
class Block:
    line: int
    remark: str
    language: str
    text: str

    @property
    def runs(self):
        return self.language in ("sh", "python") and not self.remark.startswith(("not run", "save"))


def blocks(page):
    text = page.read_text(encoding="utf-8")
    return [
        Block(text.count("\n", 0, found.start()) + 1, found[1] or "", found[2], found[3])
        for found in _BLOCK.finditer(text)
    ]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def shell(script, folder):
    """Starts a script. Leaving the block ends it and all that it started."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    log = folder / f".{len(list(folder.glob('.*.log')))}.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            ["bash", "-e", "-o", "pipefail", "-c", script.encode()],
            cwd=folder,
            env={**os.environ, "PATH": path, "CLONE": str(PROJECT), "no_proxy": "127.0.0.1"},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        yield process, lambda: log.read_text(encoding="utf-8", errors="replace")
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def run(script, folder, interrupt_when=None):
    with shell(script, folder) as (process, printed):
        if interrupt_when:
            _wait_for(interrupt_when, process, printed)
            os.killpg(process.pid, signal.SIGINT)
        status = process.wait(timeout=_PATIENCE)
        return Ran(128 - status if status < 0 else status, printed(), "")


@contextmanager
def listening(script, folder, port):
    def is_open():
        with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
            return True

    with shell(script, folder) as (process, printed):
        _wait_for(is_open, process, printed)
        yield


def _wait_for(condition, process, printed):
    deadline = time.monotonic() + _PATIENCE
    while not condition():
        assert process.poll() is None, printed()
        assert time.monotonic() < deadline, printed()
        time.sleep(0.02)


def stand_in(body):
    """A customer that asks once, an agent that only talks, a judge that agrees, and an embedder."""
    if "input" in body:
        texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
        vectors = [[1.0, *(text.count(letter) for letter in "aeiou")] for text in texts]
        data = [{"index": index, "embedding": vector} for index, vector in enumerate(vectors)]
        return Raw(200, {"data": data, "usage": {"prompt_tokens": len(texts)}})
    first, last = (str(body["messages"][index]["content"]) for index in (0, -1))
    if "expectedOutcomes:" in last:
        listed = last.rpartition("expectedOutcomes:")[2].strip()
        outcomes = ast.literal_eval(listed.partition("\n\n")[0])  # Guidance may follow the list.
        results = [{"expectedOutcome": one, "metExpectation": True} for one in outcomes]
        return {"content": json.dumps({"results": results})}
    if '"errors"' in first:
        return {"content": '{"errors": []}'}
    if "###OUT-OF-SCOPE###" in first:
        asked = any(message["role"] == "assistant" for message in body["messages"])
        return {"content": "###STOP###" if asked else "I need help with my account."}
    return {"content": "I am sorry, but I cannot do that."}


class Reader:
    """One reading of a page, in the working directory."""

    def __init__(self, page, server, stack):
        self.page, self.server, self.stack = page, server, stack
        self.folder = Path.cwd()
        self.names = {"__name__": "__main__"}
        self.ports = {}
        self.ran = []

    def take(self, block):
        place = f"{self.page.name}, line {block.line}"
        kind, _, detail = block.remark.partition(" ")
        assert kind in ("", "exit", "save", "stays", "interrupted", "output", "not"), place
        if kind == "save":
            file = self.folder / detail.removeprefix("as ")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(self._local(block.text), encoding="utf-8")
            if file.stem not in sys.modules:  # Another page may have a module of this name.
                self.stack.callback(sys.modules.pop, file.stem, None)
        elif kind == "output":
            parts = (re.escape(" ".join(part.split())) for part in block.text.split("…"))
            assert re.search(".*".join(parts), self.ran[-1].words), f"{place}\n{self.ran[-1].out}"
        elif kind == "stays":
            script = self._local(block.text)
            port = self.ports[_PORT.search(block.text)[0]]
            self.stack.enter_context(listening(script, self.folder, port))
        elif block.runs:
            self.ran.append(ran := self._run(block, place))
            expected = {"exit": detail, "interrupted": 130}.get(kind, 0)
            assert ran.status == int(expected), f"{place}\n{ran.out}"

    def _run(self, block, place):
        text = self._local(block.text)
        if block.language == "python":
            with redirect_stdout(StringIO()) as printed:
                exec(compile(text, place, "exec"), self.names)
            return Ran(0, printed.getvalue(), "")
        text, enough = _INSTALLING.sub("", text), len(self.server.requests) + 100
        if block.remark == "interrupted":
            return run(text, self.folder, lambda: len(self.server.requests) >= enough)
        return run(text, self.folder)

    def _local(self, text):
        if "official" in text or "DUETBENCH_DATA" in text:
            shared("official")
        text = _PORT.sub(lambda port: str(self.ports.setdefault(port[0], free_port())), text)
        text = _MODEL_SERVER.sub(self.server.origin, text)
        elsewhere = re.findall(r"\b(?:https?|wss?)://(?!127\.0\.0\.1\b)\S+|duet data fetch", text)
        assert not elsewhere, f"{self.page.name} would leave this machine"
        return text


def follow(page):
    """Gives what each block that was run came to."""
    with ChatServer(stand_in) as server, ExitStack() as stack:
        variables = {"DUETBENCH_DATA": str(SHARED / "official"), "OPENAI_API_KEY": "stand-in"}
        variables["ENTRY"] = str(SHARED / "official/leaderboard/gpt-5-2_sierra_2026-02-26")
        variables |= dict.fromkeys(("OPENAI_BASE_URL", "OLLAMA_API_BASE"), server.url)
        stack.enter_context(patch.dict(os.environ, variables | {"VLLM_API_BASE": server.url}))
        # A reader's script can import the files beside it.
        stack.enter_context(patch.object(sys, "path", [str(Path.cwd()), *sys.path]))
        reader = Reader(page, server, stack)
        for block in blocks(page):
            reader.take(block)
        return reader.ran
