"""What the Gymnasium and PettingZoo adapters share: blocking calls, and observations as text."""

import asyncio
import math
import secrets
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

from duetbench._core.episode.events import Message
from duetbench._core.episode.view import View
from duetbench._core.errors import InputError
from duetbench._core.world.tools import Side
from duetbench._results.exports.chat_format import chat_messages, chat_tools
from duetbench.rl._env import Env
from duetbench.rl._rollout import Rollout

T = TypeVar("T")


class Blocking:
    """An environment on an event loop of its own, on which its connections stay open."""

    def __init__(self, env: Env, seeded: bool) -> None:
        self.env, self._seeded = env, seeded
        self._loop: asyncio.AbstractEventLoop | None = None
        self._rollout: Rollout | None = None

    @property
    def rollout(self) -> Rollout:
        if self._rollout is None:
            raise InputError("There is no episode yet. Call reset() first.")
        return self._rollout

    def reset(self, seed: int | None, options: dict[str, Any] | None) -> Rollout:
        """Copies that nobody has seeded must not all play the same tasks."""
        if seed is not None or not self._seeded:
            self.env.reseed(secrets.randbits(31) if seed is None else seed)
            self._seeded = True
        self._rollout = self.run(self.env.reset((options or {}).get("task")))
        return self._rollout

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        loop = self._loop = self._loop or asyncio.new_event_loop()
        task = loop.create_task(work)
        if not _is_in_a_loop():
            try:
                return loop.run_until_complete(task)
            finally:
                task.cancel()  # After an interrupt, it must not carry on during the next call.
        with ThreadPoolExecutor(1) as pool:  # A thread can run only one loop at a time.
            running = pool.submit(loop.run_until_complete, task)
            try:
                wait([running])
            finally:
                loop.call_soon_threadsafe(task.cancel)
        return running.result()

    def close(self) -> None:
        if loop := self._loop:
            self.run(self.env.close())
            self.run(loop.shutdown_asyncgens())
            loop.close()
            self._loop = None


def _is_in_a_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def news(view: View) -> str:
    """The words or tool results that have come since the side's last move. At first, the ticket."""
    texts: list[str] = []
    for event in reversed(view.events):
        if isinstance(event, Message) and event.side == view.side:
            break
        texts.insert(0, event.text)
    return "\n\n".join(texts) if view.events else view.ticket or ""


def outcome(rollout: Rollout, side: Side) -> tuple[float, bool, bool, dict[str, Any]]:
    """Reward, terminated, truncated and info. The reward must be a float, so an outage's is NaN."""
    feedback, view = rollout.feedback_by_side[side], rollout.episode.views[side]
    info: dict[str, Any] = {
        "status": feedback.status,
        "messages": chat_messages(view),
        "tools": chat_tools(view),
    }
    if rollout.done:
        info["components"] = dict(feedback.components)
        info["findings"] = list(feedback.findings)
        info["wrong_fields"] = list(feedback.wrong_fields)
    reward = math.nan if feedback.status == "outage" else feedback.reward or 0.0
    return reward, feedback.status == "finished", feedback.status in ("truncated", "outage"), info
