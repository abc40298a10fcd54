"""What generating tasks costs, and how varied they are. Prints one JSON object a domain.

    python benchmarks/generation.py [DOMAIN...] [--count N] [--verify] [--suite official --data DIR]

Memory is read with `resource`, so this needs Linux or macOS.
"""

import argparse
import json
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any

import duetbench
from duetbench import Suite, Task
from duetbench._tasks.generation.stream import substance
from duetbench._tasks.task_files import read_tasks, write_tasks


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return round(peak / (2**20 if sys.platform == "darwin" else 2**10), 1)


def generated(suite: Suite, count: int, path: Path) -> dict[str, Any]:
    """The time includes verification, writing and the indexes that the first tasks build."""
    peaks = {}

    def watched() -> Iterator[Task]:
        for number, task in enumerate(islice(duetbench.generate(suite, seed=1), count), 1):
            if number in (count // 10, count):
                peaks[number] = peak_megabytes()
            yield task

    began = time.process_time()
    write_tasks(path, watched())
    return {
        "cpu_ms_a_task": round((time.process_time() - began) / count * 1e3, 2),
        "peak_mb": peaks,
    }


def variety(suite: Suite, count: int, path: Path) -> dict[str, Any]:
    """Two tasks count as one if they differ only in wording, persona or the order of requests."""

    def combination(task: Task) -> tuple[frozenset[str], ...]:
        return tuple(frozenset(str(task.tags[t]).split(",")) for t in ("atoms", "complications"))

    def identity(task: Task) -> int:
        return hash((substance(suite.domain, task), combination(task)))

    first = [(identity(task), combination(task)) for task in read_tasks(path)]
    second = set(map(identity, islice(duetbench.generate(suite, seed=2), count)))
    return {
        "combinations": len({kind for _, kind in first}),
        "shared_with_another_seed": sum(key in second for key, _ in first) / count,
    }


def verified(domain: str, path: Path, data: str | None) -> dict[str, Any]:
    began = time.process_time()
    checked = duetbench.check(domain, suite=path, data=data)
    figures: dict[str, Any] = {
        "check_cpu_seconds": round(time.process_time() - began, 1),
        "check_errors": len(checked.errors),
        "check_warnings": len(checked.warnings),
    }
    for agent in ("oracle", "idle"):
        out = path.with_name(agent)
        summary = duetbench.run(
            domain, suite=path, data=data, agent=agent, trials=1, slips=0, out=out
        )
        figures[f"{agent}_passes"] = summary.to_json()["scores"]["strict"]["pass_hat_k"]["1"]
    return figures


def measure(domain: str, options: argparse.Namespace) -> dict[str, Any]:
    suite = duetbench.load_suite(domain, options.suite, data=options.data)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tasks.jsonl")
        return {
            "domain": domain,
            "suite": options.suite,
            "tasks": options.count,
            **generated(suite, options.count, path),
            **variety(suite, options.count, path),
            **(verified(domain, path, options.data) if options.verify else {}),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("domains", nargs="*", default=["telecom", "airline", "retail", "banking"])
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--suite", choices=["builtin", "official"], default="builtin")
    parser.add_argument("--data")
    parser.add_argument("--verify", action="store_true", help="also run check, oracle and idle")
    options = parser.parse_args()
    # A process for each domain, so that no peak of memory is another's.
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        for domain in options.domains:
            print(json.dumps(pool.submit(measure, domain, options).result()), flush=True)


if __name__ == "__main__":
    main()
