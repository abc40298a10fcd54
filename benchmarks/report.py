"""How quick the report and `duet view` are on a large run. Prints one JSON object.

    python benchmarks/report.py [RUN]

Without a run folder, it first plays 2,500 fresh telecom tasks four times each. It needs Chromium
on PATH. `ms` is the median time until the frame that shows the result. `cpu_ms` is the mean
processor time of the page's process, which depends less on what else the machine is doing.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

from playwright.sync_api import Browser, sync_playwright

from duetbench._commands.view import write_html
from duetbench._results.opening import open_results

DUET = [sys.executable, "-m", "duetbench"]
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
REPEATS = 8

FIRST_SHOWN = """
new MutationObserver((_, observer) => {
  if (!document.querySelector(".figures")) return;
  observer.disconnect();
  requestAnimationFrame(() => setTimeout(() => (window.shownAt = performance.now())));
}).observe(document, { childList: true, subtree: true });
"""
TIMED = """async ([address, selector, text]) => {
  const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const began = performance.now();
  await new Promise((done) => {
    addEventListener("hashchange", done, { once: true });
    location.hash = address;
  });
  do await frame(); while (!document.querySelector(selector)?.textContent.endsWith(text));
  return performance.now() - began;
}"""


def played(scratch: Path) -> Path:
    tasks, run = str(scratch / "tasks.jsonl"), scratch / "run"
    for command in (
        ["generate", "telecom", "--count", "2500", "--seed", "1", "--out", tasks],
        ["run", "telecom", "--suite", tasks, "--slips", "0.2", "--out", str(run)],
    ):
        subprocess.run([*DUET, *command], stdout=sys.stderr, check=True)
    return run


def in_browser(browser: Browser, address: str, task_ids: list[str], deep: bool) -> dict[str, Any]:
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.add_init_script(FIRST_SHOWN)
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable")

    def cpu_ms() -> float:
        metrics = devtools.send("Performance.getMetrics")["metrics"]
        return 1000 * next(one["value"] for one in metrics if one["name"] == "ProcessTime")

    page.goto(address, timeout=0)
    while not (shown := page.evaluate("window.shownAt")):
        time.sleep(0.1)

    figures = {"overview": {"ms": round(shown), "cpu_ms": round(cpu_ms())}}

    def took(moves: list[tuple[str, str, str]]) -> dict[str, int]:
        before = cpu_ms()
        wall = median(page.evaluate(TIMED, list(move)) for move in moves)
        return {"ms": round(wall), "cpu_ms": round((cpu_ms() - before) / len(moves))}

    def listing(*queries: str) -> list[tuple[str, str, str]]:
        return [(f"view=episodes&{query}", "#found", "episodes") for query in queries]

    spread = task_ids[:: max(1, len(task_ids) // REPEATS)]
    figures |= {
        "open": took([(f"task={name}&trial=0", "#reader h1 .name", name) for name in spread]),
        "filter": took(listing(*["outcome=fail", "outcome=pass"] * (REPEATS // 2))),
        "search": took(listing(*(f"q=wrong+{n}" for n in range(REPEATS)))),
    }
    if deep:
        figures["search_inside"] = took(listing("q=zebra&inside=1"))
    page.close()
    return figures


def measure(run: Path, scratch: Path) -> dict[str, Any]:
    file, began = scratch / "report.html", time.process_time()
    write_html(open_results(run), file)
    written = {
        "write_cpu_seconds": round(time.process_time() - began, 1),
        "megabytes": round(file.stat().st_size / 1e6, 1),
    }
    task_ids = json.loads((run / "run.json").read_text(encoding="utf-8"))["task_ids"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        single = written | in_browser(browser, file.as_uri(), task_ids, deep=True)
        command, began = [*DUET, "view", str(run), "--no-browser"], time.perf_counter()
        with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as server:
            try:
                assert server.stderr
                address = next(w for w in server.stderr.readline().split() if w.startswith("http"))
                started = {"start_seconds": round(time.perf_counter() - began, 1)}
                served = started | in_browser(browser, address, task_ids, deep=False)
            finally:
                server.terminate()
    return {"file": single, "view": served}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", nargs="?", type=Path)
    run = parser.parse_args().run
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(measure(run or played(Path(scratch)), Path(scratch))))


if __name__ == "__main__":
    main()
