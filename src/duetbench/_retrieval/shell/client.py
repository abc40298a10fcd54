"""Running a command in the worker process, and wording its result for the agent."""

import atexit
import json
import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from duetbench._core.text import encodable
from duetbench._players.models import Misconfigured
from duetbench._retrieval import limits
from duetbench._retrieval.limits import TOO_SLOW, OverLimit

_COMMAND_CHARACTERS = 20_000
_OUTPUT_CHARACTERS = 100_000
_ERROR_CHARACTERS = 2_000
_VARIABLE_CHARACTERS = 16_000_000
_MEMORY = 256 * 2**20
_WALL_FACTOR = 15
"""How many times its CPU limit a command may take by the wall clock, on a busy machine."""
_SECONDS_TO_START = 120
_NEEDED_TO_START = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "SYSTEMROOT")
"""Some builds of Python do not start without these variables. No command sees them."""

_PIECE = re.compile(r"""(?s)\\.|'[^']*'|"(?:\\.|[^"\\])*+"|\$\d""")
"""An escape, a quotation or a bare `$5`."""

_TOO_LARGE = "This handles too much text. Narrow it down."
_TOO_DEEP = "The command is nested too deeply."


@dataclass(frozen=True)
class Finished:
    status: int
    output: str
    errors: str

    def report(self) -> str:
        """The tool's result, as the agent gets it."""
        output, errors = _cut(self.output, _OUTPUT_CHARACTERS), _cut(self.errors, _ERROR_CHARACTERS)
        if errors and self.status:
            errors = f"Error (exit code {self.status}): {errors}"
        if output and errors:
            return output.removesuffix("\n") + "\n" + errors
        silence = {0: "(no output)", 1: "Nothing matched (exit code 1)."}
        return output or errors or silence.get(self.status, f"Exit code {self.status}.")


def run(command: str, files: Mapping[str, str]) -> Finished:
    """Raises `OverLimit` for a command that takes too much time or memory."""
    if len(command) > _COMMAND_CHARACTERS:
        raise OverLimit(f"The command is longer than {_COMMAND_CHARACTERS:,} characters.")
    if _expands_an_amount(command):
        return Finished(2, "", "sh: $ before a digit would be expanded; use single quotes\n")
    reply = _worker.execute(encodable(command), files)
    error = reply["error"] or ""
    if re.match("resource limit exceeded|execution error: (budget|session)", error):
        if "depth" in error:
            raise OverLimit(_TOO_DEEP)
        raise OverLimit(TOO_SLOW if re.search("timeout|command|iteration", error) else _TOO_LARGE)
    return Finished(reply["exit_code"], reply["stdout"], reply["stderr"])


def _expands_an_amount(command: str) -> bool:
    """Whether it has such as "$50", for which Bash would silently search for "0"."""
    for piece in _PIECE.findall(command):
        unescaped = re.sub(r"(?s)\\.", "_", piece)
        # A `$(...)` in double quotes may have quotes of its own, as around a program for awk.
        if piece[0] != "'" and re.search(r"\$\d", unescaped.partition("$(")[0]):
            return True
    return False


def _cut(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]}\n[Cut off after {limit:,} characters. Narrow the command down.]"


class _Worker:
    """The worker process, which is started on first use and again after it has died."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._files: Mapping[str, str] | None = None

    def execute(self, command: str, files: Mapping[str, str]) -> dict[str, Any]:
        scale = limits.scale(sum(map(len, files.values())))
        seconds = limits.SECONDS * scale
        wall_seconds = seconds * _WALL_FACTOR
        with self._lock:
            if self._process and self._process.poll() is not None:
                self.stop()
            if files is not self._files and files != self._files:
                self._load(files, int(_MEMORY * scale))
            return self._ask(
                wall_seconds,
                command=command,
                seconds=seconds,
                wall_seconds=wall_seconds,
                characters=int(_VARIABLE_CHARACTERS * scale),
            )

    def stop(self) -> None:
        process, self._process, self._files = self._process, None, None
        if process:
            # Leaving the block closes the pipes and waits for the process.
            with suppress(OSError), process:
                process.kill()

    def disown(self) -> None:
        """After a fork. The worker stays the parent's, and must see its input close with it."""
        if process := self._process:
            for pipe in process.stdin, process.stdout:
                pipe.raw.close()  # type: ignore[union-attr]  # Without flushing the parent's data.
            process.poll()  # Finds that it is not our child, and so does not warn that it runs on.
        self._lock, self._process, self._files = threading.Lock(), None, None

    def _load(self, files: Mapping[str, str], memory: int) -> None:
        self._process, self._files = self._process or _start(), None
        try:
            error = self._ask(_SECONDS_TO_START, files=dict(files), memory=memory)["error"]
        except OverLimit:
            raise Misconfigured("The shell did not start. Does `import bashkit` work?") from None
        if error:
            raise Misconfigured(f"The shell cannot hold these documents ({error}).")
        self._files = files

    def _ask(self, patience: float, /, **request: Any) -> dict[str, Any]:
        """The worker is killed if it has not replied within `patience` seconds."""
        process = self._process
        assert process
        assert process.stdin
        assert process.stdout
        deadline = threading.Timer(patience, process.kill)
        deadline.daemon = True
        line, panicked = b"", False
        try:
            deadline.start()
            with suppress(OSError):
                process.stdin.write(json.dumps(request).encode() + b"\n")
                process.stdin.flush()
                while (line := process.stdout.readline()) and not line.startswith(b"reply "):
                    panicked |= b"panicked at" in line
        finally:
            overdue = deadline.finished.is_set()
            deadline.cancel()
            # After Ctrl-C too, or this reply would be taken for the next command's.
            if not (replied := line.startswith(b"reply ") and line.endswith(b"\n")):
                self.stop()
        if not replied:
            raise OverLimit(TOO_SLOW if overdue else _cause_of_death(process.returncode))
        if panicked:
            # bashkit carries on after one of its tools has crashed, without that tool's output.
            raise OverLimit("A program crashed on this text. Try another, such as grep or sed.")
        reply: dict[str, Any] = json.loads(line.removeprefix(b"reply "))
        return reply


def _start() -> subprocess.Popen[bytes]:
    if not (bashkit := find_spec("bashkit")) or not bashkit.origin:
        raise Misconfigured("The shell needs the package bashkit.")
    script, packages = Path(__file__).with_name("worker.py"), Path(bashkit.origin).parents[1]
    return subprocess.Popen(
        [sys.executable, "-I", "-S", script, packages],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env={name: os.environ[name] for name in _NEEDED_TO_START if name in os.environ},
    )


def _cause_of_death(status: int) -> str:
    if sys.platform != "win32":
        if -status in (signal.SIGPROF, signal.SIGKILL):
            return TOO_SLOW
        if -status in (signal.SIGSEGV, signal.SIGBUS):
            return _TOO_DEEP
    return _TOO_LARGE


_worker = _Worker()
atexit.register(_worker.stop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_worker.disown)
