import asyncio
import logging
import os
import signal
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path

import cloudpickle
import pytest

import duetbench
from duetbench import InputError
from duetbench._runs.run import Run
from duetbench._runs.settings import RunOptions
from duetbench._runs.workers.processes import ProcessLink
from tests.support import gym
from tests.support.chat_server import HANG, ChatServer, Raw
from tests.support.running import DUET, flags, in_subprocess, models, played, records, said

pytestmark = pytest.mark.slow

SUITE = gym.suite(*map(gym.task, "abcd"))
posix = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


def customer(view):
    return "Freeze M1." if len(view.events) == 1 else "###STOP###"


def chatty(body):
    return {"content": "Hello." if said(body) < 2 else "###STOP###"}


def test_workers_give_the_results_of_one_process():
    options = {"num_tasks": 12, "trials": 2, "slips": 0.3, "seed": 5}
    alone = duetbench.run(**options, out="alone")
    shared = duetbench.run(**options, workers=2, out="shared")
    assert played("shared") == played("alone")
    assert (shared.scores, shared.graded) == (alone.scores, 24)


@pytest.mark.parametrize("domain", ["airline", "retail"])
def test_workers_play_a_built_in_suite_that_was_passed_as_an_object(domain):
    options = {"agent": "oracle", "slips": 0, "num_tasks": 1, "trials": 1, "workers": 2}
    assert duetbench.run(duetbench.load_suite(domain), **options).headline.pass_hat_k[1] == 1


def test_workers_share_the_concurrency_the_budget_and_the_warnings(caplog):
    flying = Counter()

    async def respond(body):
        flying["now"] += 1
        flying["peak"] = max(flying["peak"], flying["now"])
        await asyncio.sleep(0.02)
        flying["now"] -= 1
        return chatty(body)

    with ChatServer(respond) as server:
        options = models(server) | {"trials": 4, "workers": 2, "concurrency": 3, "out": "run"}
        options["agent_args"] = {"prices": {"input": 10_000, "output": 0}}  # A dollar a reply.
        stopped = duetbench.run(SUITE, **options, budget=5)
        assert 5 <= stopped.usage["agent"].dollars <= 7
        assert caplog.text.count("customer model customer has no known price") == 1
        done = duetbench.run(SUITE, **options)
    assert (done.graded, len(server.requests), flying["peak"]) == (16, 16 * 5, 3)


def test_a_lost_workers_conversations_go_on_from_their_last_move():
    def agent(view):
        if len(view.events) == 2:
            with Path("asked").open("a", encoding="utf-8") as file:
                print(view.seed, file=file)
            return gym.FREEZE
        try:
            Path("died").touch(exist_ok=False)
        except FileExistsError:
            return "It is frozen."
        os._exit(1)

    summary = duetbench.run(
        SUITE, agent=agent, customer=customer, workers=2, concurrency=2, out="run"
    )
    asked = Path("asked").read_text("utf-8").split()
    assert (summary.headline.pass_hat_k[4], len(asked), len(set(asked))) == (1, 16, 16)
    assert [record.earlier_endings for record in records("run")].count(("interrupted",)) == 1
    assert not Path("run/journal.jsonl").exists()


POOLED = """
import logging
import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

trace = open(f"trace-{os.getpid()}", "w")
pool = ProcessPoolExecutor(1, get_context("fork"))

async def agent(view):
    child = pool.submit(os.getpid).result()
    if not Path("orphan").exists():
        Path("orphan").write_text(str(child))
        os._exit(1)
    trace.write(f"{child} ")
    return "No."
"""


@posix
def test_a_player_that_forks_hides_no_lost_worker_and_cleans_up_at_the_end():
    Path("pooled.py").write_text(POOLED, "utf-8")
    options = RunOptions(
        SUITE, agent="pooled:agent", customer=customer, num_tasks=1, trials=1, workers=2
    )
    try:
        summary = asyncio.run(asyncio.wait_for(Run(options).finish(), 120))
    finally:
        os.kill(int(Path("orphan").read_text("utf-8")), signal.SIGKILL)
        sys.modules.pop("pooled").trace.close()
    (child,) = "".join(path.read_text("utf-8") for path in Path().glob("trace-*")).split()
    assert summary.graded == 1
    with pytest.raises(ProcessLookupError):
        os.kill(int(child), 0)


def test_a_worker_that_cannot_be_started_is_no_fault_of_the_disk(monkeypatch):
    monkeypatch.setattr(sys, "executable", "no-such-python")
    with pytest.raises(InputError, match="Cannot start a worker"):
        duetbench.run(SUITE, agent="oracle", customer=customer, workers=2)


def test_a_conversation_that_kills_every_worker_takes_no_other_down():
    def fatal(view):
        return os._exit(1) if "kill" in view.scenario.wants else customer(view)

    killer = gym.task("killer", customer={"wants": "To kill the worker."})
    suite = gym.suite(gym.task("a"), killer, *map(gym.task, "bc"))
    summary = duetbench.run(suite, agent="oracle", customer=fatal, trials=1, workers=2, out="run")
    assert (summary.graded, summary.exit_status) == (3, 3)
    assert "4 workers ended" in records("run")[-1].end.detail


def test_a_refused_key_in_a_worker_stops_the_run():
    refusing = ChatServer(lambda body: Raw(401, {"error": {"message": "No."}}))
    with refusing as server, pytest.raises(InputError, match="refused the credentials"):
        duetbench.run(SUITE, **models(server), workers=2)


def test_what_cannot_be_sent_to_a_worker_is_refused_before_the_run():
    lock = threading.Lock()
    with pytest.raises(InputError, match="module:function"):
        duetbench.run(SUITE, agent=lambda view: str(lock), workers=2, out="run")
    assert not Path("run").exists()


def test_a_worker_that_would_play_another_run_is_refused():
    source = Path("edited_agent.py")
    source.write_text("def agent(view): return 'No.'", "utf-8")
    planned = Run(RunOptions(SUITE, agent="edited_agent:agent", workers=2))
    source.write_text("def agent(view): return 'Never.'", "utf-8")
    with pytest.raises(InputError, match=r"other settings \(agent code"):
        asyncio.run(planned.finish())


@posix
@pytest.mark.parametrize(("how", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_workers_end_with_the_run_and_no_reply_is_paid_for_twice(how, status):
    hung, resumed = threading.Semaphore(0), threading.Event()

    def respond(body):
        if said(body) == 2 and not resumed.is_set():
            hung.release()
            return HANG
        return chatty(body)

    with ChatServer(respond) as server:
        options = models(server) | {"num_tasks": 4, "workers": 2, "out": "run"}
        process = subprocess.Popen([*DUET, "run", *flags(options)], stderr=subprocess.PIPE)
        assert all(hung.acquire(timeout=90) for _ in range(4))
        process.send_signal(how)
        _, err = process.communicate(timeout=60)  # The workers hold this pipe open too.
        assert (process.returncode, b"Traceback" in err) == (status, False)
        resumed.set()
        ran = in_subprocess("run", *flags(options | {"workers": 1}), "--json")
    assert (ran.json["graded"], len(server.requests)) == (4, 4 * 6)
    assert sum(usage["replies"] for usage in ran.json["usage"].values()) == 4 * 5


async def test_a_worker_whose_reports_go_unread_can_be_killed():
    def flood():
        for _ in range(100):
            logging.getLogger("duetbench").warning("x" * 2_000)
        Path("flooded").touch()
        threading.Event().wait()

    link = await ProcessLink.start(cloudpickle.dumps(flood), 1)
    async with asyncio.timeout(90):
        while not await asyncio.to_thread(Path("flooded").exists):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        await link.kill()
    assert len([report async for report in link.reports()]) == 100
