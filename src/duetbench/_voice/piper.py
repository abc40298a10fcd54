"""Piper's voices. Piper is under the GPL, so it is run as a program and never imported."""

import asyncio
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from duetbench._core.errors import InputError
from duetbench._players.models import Misconfigured, Outage
from duetbench._players.models.files import model_file

_NAME = re.compile(r"(([a-z]{2,3})_[A-Z]{2})-(\w+)-(x_low|low|medium|high)")
_REPOSITORY = "rhasspy/piper-voices"


def check_voice(voice: str) -> None:
    files = (Path(voice + suffix).expanduser() for suffix in ("", ".json"))
    if not (_NAME.fullmatch(voice) or all(file.is_file() for file in files)):
        raise InputError(
            f"{voice!r} is no Piper voice. Give a name such as en_US-john-medium, or an .onnx "
            "file that has its .onnx.json beside it."
        )


class Piper:
    """One program for each voice, started on first use. They take turns, a sentence at a time."""

    def __init__(self) -> None:
        self._worker = ThreadPoolExecutor(1, "piper")
        self._programs: dict[str, _Program] = {}

    def source(self, voice: str) -> str:
        changed = "" if _NAME.fullmatch(voice) else _model(voice).stat().st_mtime_ns
        return f"piper {voice} {changed}"

    async def synthesise(self, words: str, voice: str) -> bytes:
        return await asyncio.wrap_future(self._worker.submit(self._synthesise, words, voice))

    async def close(self) -> None:
        await asyncio.wrap_future(self._worker.submit(self._stop))

    def _synthesise(self, words: str, voice: str) -> bytes:
        if voice not in self._programs:
            self._programs[voice] = _Program(_model(voice))
        program = self._programs[voice]
        if wav := program.say(words):
            return wav
        self._programs.pop(voice).stop()
        problem = f"Piper stopped while speaking as {voice}: {program.last_line}"
        raise Outage(problem) if program.has_spoken else Misconfigured(problem)

    def _stop(self) -> None:
        while self._programs:
            self._programs.popitem()[1].stop()


class _Program:
    """For each line that it reads, Piper writes a file and logs that it has."""

    def __init__(self, model: Path) -> None:
        self.last_line, self.has_spoken = "", False
        self._folder = TemporaryDirectory(prefix="duetbench-piper-")
        # Without its own noise, Piper says the same words in the same way every time.
        steady = ["--noise-scale", "0", "--noise-w-scale", "0"]
        self._process = subprocess.Popen(
            [sys.executable, "-m", "piper", "--model", str(model), "--output-dir", ".", *steady],
            cwd=self._folder.name,
            env=os.environ | {"PYTHONIOENCODING": "utf-8"},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,  # Ctrl-C is for the run, which then stops it in good order.
        )

    def say(self, words: str) -> bytes | None:
        assert self._process.stdin
        assert self._process.stderr
        with suppress(OSError):
            print(" ".join(words.split()), file=self._process.stdin, flush=True)
        for line in self._process.stderr:
            if written := re.search(r"Wrote (\d+\.wav)$", line):
                file = Path(self._folder.name, written[1])
                wav, self.has_spoken = file.read_bytes(), True
                file.unlink()
                return wav
            self.last_line = line.strip()[:300]
        return None

    def stop(self) -> None:
        self._process.kill()
        with suppress(OSError):
            self._process.communicate()
        self._folder.cleanup()


def _model(voice: str) -> Path:
    if not (name := _NAME.fullmatch(voice)):
        return Path(voice).expanduser().resolve()
    file = f"{name[2]}/{name[1]}/{name[3]}/{name[4]}/{voice}.onnx"
    advice = "give an .onnx file as the voice in --voice-args"
    model_file(_REPOSITORY, f"{file}.json", advice=advice)
    return model_file(_REPOSITORY, file, advice=advice)
