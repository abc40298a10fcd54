"""Whether kills and failing requests change a run's results, and how soon Ctrl-C stops it."""

import random
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from harness import DUET, Stub, cost_of, stub
from measures import Row, Setting

from duetbench._results.folder.run_folder import RunFolder

KILLS = 50
CONCURRENCY = 8
FAULTS = "429=0.02,500=0.02,reset=0.02,hang=0.02,truncated=0.02"


def kills(setting: Setting) -> Iterator[Row]:
    """Every other life has two workers. One kill in five comes at any time, start-up included."""
    dice, lives, span = random.Random(0), setting.size(KILLS, 2), setting.size(300, 50)
    with tempfile.TemporaryDirectory() as folder, stub() as server:
        run = [*setting.official("retail"), *server.flags, "--concurrency", CONCURRENCY]
        calm, killed = Path(folder, "calm"), Path(folder, "killed")
        cost_of([*run, "--out", calm])
        needed = server.stats()["requests"]
        for life in range(lives):
            with _started([*run, "--out", killed, "--workers", 1 + life % 2]) as process:
                if life % 5 == 4:
                    _await_requests(server, span, process, seconds=dice.uniform(0, 3))
                else:
                    _await_requests(server, dice.randrange(1, span), process, seconds=120)
                assert process.poll() is None, "the run ended before it could be killed"
                process.kill()
        cost_of([*run, "--out", killed])
        repeated = server.stats()["requests"] - 2 * needed
        same = _results(killed) == _results(calm)
    figures = (
        f"{'the same' if same else 'OTHER'} results; {repeated} of {needed:,} requests repeated"
    )
    most = lives * CONCURRENCY
    yield Row(f"{lives} kills", figures, f"the same; {most}", same and 0 <= repeated <= most)


def faults(setting: Setting) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for name, flags in (("calm", ()), ("rough", ("--faults", FAULTS))):
            with stub(*flags) as server:
                run = [*setting.official("retail"), *server.flags, "--concurrency", 128]
                cost_of([*run, "--request-timeout", 3, "--out", Path(folder, name)])
                stats = server.stats()
        same = _results(Path(folder, "rough")) == _results(Path(folder, "calm"))
    hit = f"{sum(stats['by_fault'].values()):,} of {stats['requests']:,} requests failed"
    yield Row(
        "Transport faults", f"{'the same' if same else 'OTHER'} results; {hit}", "the same", same
    )


def interrupts(setting: Setting) -> Iterator[Row]:
    def has_saved(out: Path) -> bool:
        return any(file.stat().st_size for file in out.glob("episodes.jsonl"))

    for workers in (1, 2):
        seconds = _interrupted([*DUET, "run", "--trials", 100, "--workers", workers], has_saved)
        yield Row(f"Ctrl-C in a keyless run, --workers {workers}", f"{seconds:.1f} s")
    count = setting.size(2000, 20)
    with stub("--latency", 5) as server:
        run = [*setting.official("airline"), *server.flags, "--trials", 40, "--concurrency", count]
        seconds = _interrupted(run, lambda out: server.stats()["requests"] >= 2 * count)
    yield Row(f"Ctrl-C with {count:,} episodes under way", f"{seconds:.1f} s")


def _interrupted(command: Sequence[object], is_under_way: Callable[[Path], bool]) -> float:
    """The seconds from Ctrl-C until the run has ended."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "run")
        with _started([*command, "--out", out]) as process:
            while process.poll() is None and not is_under_way(out):
                time.sleep(0.1)
            began = time.monotonic()
            process.send_signal(signal.SIGINT)
            assert process.wait() == 130, "the run ended before it could be interrupted"
            return time.monotonic() - began


def _started(command: Sequence[object]) -> subprocess.Popen[bytes]:
    nowhere = subprocess.DEVNULL
    return subprocess.Popen([*map(str, command)], stdout=nowhere, stderr=nowhere)


def _await_requests(
    server: Stub, count: int, process: subprocess.Popen[bytes], seconds: float
) -> None:
    wanted, deadline = server.stats()["requests"] + count, time.monotonic() + seconds
    while process.poll() is None and time.monotonic() < deadline:
        if server.stats()["requests"] >= wanted:
            return
        time.sleep(0.005)


def _results(folder: Path) -> list[Any]:
    """Every trial's events and verdicts, and the replies that it paid for."""
    untimed = {
        "events": {"__all__": {"usage": {"seconds", "requests", "unpriced", "presumed_dollars"}}}
    }
    return [
        (
            record.model_dump(include={"id", "events", "grade"}, exclude=untimed),
            {role: usage.replies for role, usage in record.usage.items()},
        )
        for record in sorted(RunFolder(folder).records(), key=lambda record: record.id)
    ]
