"""The environment: a source of rollouts, any number of which can be open at once."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self
from weakref import WeakSet

from duetbench._core.episode.episode import Episode
from duetbench._core.episode.task import Task
from duetbench._core.episode.view import Player
from duetbench._core.errors import InputError
from duetbench._core.usage import Usage
from duetbench._core.world.domain import SIDES
from duetbench._core.world.tools import Side
from duetbench._grading.grade import required_statements
from duetbench._players.loop import is_stateful
from duetbench._runs.preparing import chosen_tasks, match_for, suite_for
from duetbench._tasks.checks.solutions import require_sound
from duetbench.rl import _saving
from duetbench.rl._curriculum import Draws, Generated, Schedule, note_verdict, shuffled_rounds
from duetbench.rl._others import Others, Resident
from duetbench.rl._rewards import Rewards
from duetbench.rl._rollout import Family, Rollout, begin, derived_seed
from duetbench.rl._settings import run_options

_LEARNERS: dict[str, tuple[Side, ...]] = {
    "agent": ("agent",),
    "customer": ("customer",),
    "both": SIDES,
}


class Env:
    """Gives rollouts on a domain's tasks.

    Parameters
    ----------
    domain
        A name, a domain's folder or a `Suite`.
    learner
        Whose moves the caller makes.
    generated
        Draw generated tasks without end, in place of the suite's.
    difficulty
        For those: 1 to 10, `Rising`, `Adaptive`, or a function of how many have been drawn.
    progress_weight
        The part of the agent's reward that is paid for progress, from 0 to 1.
    conduct_weight
        The part of it that is lost by breaking a conduct rule, from 0 to 1.
    settings
        Those of `duetbench.run` that choose the tasks, the rules and the other players. `seed`
        also decides the order of the tasks, and which are generated.
    """

    def __init__(
        self,
        domain: Any = "telecom",
        *,
        learner: Literal["agent", "customer", "both"] = "agent",
        generated: bool = False,
        difficulty: Schedule = None,
        progress_weight: float = 0.0,
        conduct_weight: float = 0.0,
        **settings: Any,
    ) -> None:
        if learner not in _LEARNERS:
            raise InputError(f"learner is agent, customer or both, and not {learner!r}.")
        learners = _LEARNERS[learner]
        self._options = options = run_options(domain, learners, settings)
        if "customer" in learners and options.mode == "no-user":
            raise InputError("No-user mode has no customer to train. Choose another mode.")
        if difficulty is not None and not generated:
            raise InputError("A difficulty is for generated tasks. Add generated=True.")
        if generated and (options.task_ids or options.num_tasks):
            raise InputError("task_ids and num_tasks choose from the suite. Drop generated=True.")
        if not (0 <= progress_weight <= 1 and 0 <= conduct_weight <= 1):
            raise InputError("progress_weight and conduct_weight are parts, from 0 to 1.")

        suite = suite_for(options)
        if generated:  # They are verified without the reference's quirks, and have no errata.
            suite = replace(
                suite, name="generated", domain=suite._strict_domain, official=False, errata={}
            )
        tasks = () if generated else chosen_tasks(suite, options, [])
        self._suite, self._tasks = suite, {task.id: task for task in tasks}
        self._generated, self._schedule = generated, difficulty
        match, self._setup = match_for(options, suite, tasks, trials=1)
        self._match = match
        if match.remote:
            raise InputError("An agent at a URL cannot play here. Name a model or a function.")
        seats = zip(SIDES, (match.agent, match.customer), strict=True)
        self._seats = {side: seat for side, seat in seats if seat and side not in learners}
        self._rewards = Rewards(learners, match.judge, progress_weight, conduct_weight)
        self._slips = 0.0 if "customer" in learners else options.slips
        self._residents: WeakSet[Resident] = WeakSet()
        self._loop: asyncio.AbstractEventLoop | None = None
        for task in tasks:
            self._require_judge(task)
        self.reseed(options.seed)

    @property
    def tasks(self) -> Sequence[Task]:
        """The suite's tasks that are drawn from. None of them when tasks are generated."""
        return list(self._tasks.values())

    @property
    def spent(self) -> Usage:
        """What the other players' models, the judge and searches have used."""
        return self._match.spent

    def reseed(self, seed: int) -> None:
        """Start the tasks over, as in an environment that was made with this seed."""
        self._seed, self._resets, options = seed, 0, self._options
        self._draws: Draws = (
            Generated(self._suite, seed, options.split, self._schedule, options.mode)
            if self._generated
            else shuffled_rounds(self.tasks, seed)
        )

    async def reset(self, task: Task | str | None = None) -> Rollout:
        """A new rollout at the learner's first turn: on this task or id, or else on the next."""
        task, difficulty = next(self._draws) if task is None else (self._named(task), None)
        self._require_judge(task)
        self._resets += 1
        seed, rule = derived_seed(self._seed, self._resets), self._match.rule
        episode = Episode.start(self._suite, task, rule, seed=seed, slips=self._slips)
        others = Others({side: self._kept(seat(task)) for side, seat in self._seats.items()})
        note = partial(note_verdict, self._schedule)
        return await begin(Family(self._rewards, others, difficulty, note, self._claim), episode)

    def save(self, rollouts: Iterable[Rollout], out: str | Path) -> None:
        """Write rollouts that are over as a new run folder, to view, grade or export."""
        rollouts, options = list(rollouts), self._options
        if any(rollout._family.rewards is not self._rewards for rollout in rollouts):
            raise InputError("A rollout is of another Env. Save each Env's in a folder of its own.")
        left_out = options.no_judge and any(required_statements(r.task) for r in rollouts)
        played = {"seed": self._seed, "slips": self._slips, "no_judge": left_out}
        setup = self._setup.model_copy(update=played)
        _saving.save(rollouts, Path(out), options, self._suite, setup)

    async def close(self) -> None:
        """Release the models' sockets, and any players that keep their own state.

        The environment can be used again afterwards, on any event loop.
        """
        self._loop = None
        async with AsyncExitStack() as stack:
            for service in filter(None, (*self._match.models.values(), self._suite._searcher)):
                stack.push_async_callback(service.close)
            for resident in list(self._residents):
                stack.push_async_callback(resident.leave)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _claim(self) -> None:
        """Refuse a second event loop, on which every request would fail like an outage."""
        loop = asyncio.get_running_loop()
        if self._match.models and self._loop not in (None, loop):
            raise InputError(
                "This Env's models are connected on another event loop. Train within one "
                "asyncio.run(), or put `async with env:` inside each."
            )
        self._loop = loop

    def _named(self, task: Task | str) -> Task:
        if isinstance(task, str):
            if self._generated and task not in self._suite.tasks:
                raise InputError(f"Generated tasks are not kept, so give the Task, not {task!r}.")
            task = self._tasks.get(task) or self._suite.select(ids=[task])[0]
        if self._tasks.get(task.id) is not task and not self._suite.official:
            require_sound(self._suite.domain, task)
        return task

    def _require_judge(self, task: Task) -> None:
        if not (self._rewards.judge or self._options.no_judge) and required_statements(task):
            raise InputError(
                f"Task {task.id!r} has assertions for a judge. Name a model with judge=, "
                "or leave them out with no_judge=True."
            )

    def _kept(self, player: Player) -> Player:
        if not is_stateful(player):
            return player
        self._residents.add(resident := Resident(player))
        return resident
