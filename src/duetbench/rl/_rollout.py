"""One episode in which a learner takes part. It holds values, and no thread or task."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import count

from duetbench._core.episode.episode import Episode
from duetbench._core.episode.events import End, Move
from duetbench._core.episode.task import Task
from duetbench._core.episode.view import View
from duetbench._core.errors import InputError
from duetbench._core.world.tools import Side
from duetbench._players.models import Misconfigured
from duetbench._players.models.chat_json import Json
from duetbench._results.exports.chat_format import chat_example, chat_messages, chat_tools
from duetbench.rl._actions import Action, as_move
from duetbench.rl._others import Others
from duetbench.rl._progress import progress
from duetbench.rl._rewards import Feedback, Rewards, Settled, Status, agent_had_a_turn

_RUNNING = Feedback("running")


@dataclass(frozen=True, slots=True)
class Family:
    """What a rollout shares with its forks."""

    rewards: Rewards
    others: Others
    difficulty: int | None
    note_verdict: Callable[[int | None, bool], None]
    """Tells the schedule whether a rollout of some difficulty passed."""
    claim_loop: Callable[[], None]
    """Refuses an event loop other than the one on which the models are connected."""
    variations: "count[int]" = field(default_factory=count)


class Rollout:
    """Made by `Env.reset`. It always stands at a learner's turn, or at the end."""

    __slots__ = ("__weakref__", "_busy", "_episode", "_family", "_last", "_settled")

    def __init__(self, family: Family, episode: Episode) -> None:
        self._family, self._episode, self._busy = family, episode, False
        self._last: tuple[Episode, Move | None] = (episode, None)
        """The latest move of a learner, and where it was made."""
        self._settled: Settled | None = None

    def __repr__(self) -> str:
        return f"<Rollout of {self.task.id!r}: {self.status}, reward {self.reward}>"

    @property
    def episode(self) -> Episode:
        """Both sides' log and the state. It is for the trainer, and not for the policy."""
        return self._episode

    @property
    def task(self) -> Task:
        """It holds the solution, so it too is for the trainer."""
        return self._episode.task

    @property
    def difficulty(self) -> int | None:
        """What the task was generated at, if the environment generated it."""
        return self._family.difficulty

    @property
    def done(self) -> bool:
        """Whether it is over, which it also is after an outage."""
        return self._settled is not None

    @property
    def side(self) -> Side:
        """The learner whose turn it is. At the end, the agent if it learns."""
        awaited, learners = self._episode.awaits, self._family.rewards.learners
        return awaited if awaited and awaited in learners else learners[0]

    @property
    def view(self) -> View:
        """What that learner sees."""
        return self._episode.views[self.side]

    @property
    def messages(self) -> list[Json]:
        """The view as Chat Completions messages, from the system prompt on."""
        return chat_messages(self.view)

    @property
    def tools(self) -> list[Json]:
        """The view's tools in the Chat Completions format."""
        return chat_tools(self.view)

    @property
    def feedback(self) -> Feedback:
        """The status and the reward, with what they rest on."""
        return self._settled.feedback[self.side] if self._settled else _RUNNING

    @property
    def feedback_by_side(self) -> Mapping[Side, Feedback]:
        """The same for each learner."""
        running = dict.fromkeys(self._family.rewards.learners, _RUNNING)
        return dict(self._settled.feedback) if self._settled else running

    @property
    def status(self) -> Status:
        """`running`, `finished`, `truncated` or `outage`."""
        return self.feedback.status

    @property
    def reward(self) -> float | None:
        """From 0 to 1. None while it is running, and after an outage."""
        return self.feedback.reward

    @property
    def progress(self) -> float:
        """The share of the task's changes that stand done now, as a value for tree search."""
        return progress(self._episode)

    async def step(self, action: Action) -> View:
        """Make the learner's move, and play on until a learner is awaited or it is over."""
        self._require_running()
        self._last = self._episode, as_move(action)
        await self._play_on()
        return self.view

    async def retry(self) -> View:
        """After an outage, ask again whoever failed. Every move and call so far stands."""
        if self._busy or self.status != "outage":
            raise InputError(f"Only an outage can be retried, and this rollout is {self.status}.")
        if self._family.others.residents:
            raise InputError("A player that keeps its own state cannot go back. Reset instead.")
        await self._play_on()
        return self.view

    async def truncate(self) -> None:
        """Stop at a limit of the trainer's own, such as tokens. It counts as the step limit."""
        self._require_running()
        self._family.claim_loop()
        self._episode = self._episode.close(End("max_steps", "agent", "The trainer cut it off."))
        await self._settle()

    def fork(self, *, vary: bool = False) -> "Rollout":
        """An independent copy. With `vary`, the players that do not learn get a new seed."""
        family = self._family
        if self._busy:
            raise InputError("This rollout is in the middle of a step. Await that first.")
        if family.others.residents:
            raise InputError(
                "A player that keeps its own state cannot be forked. Make it a function of the "
                "view, with its memory in Move.private."
            )
        fork = Rollout(family, self._episode)
        fork._last, fork._settled = self._last, self._settled
        if vary:
            views = dict(self._episode.views)
            for side in family.others.players:
                seed = derived_seed(views[side].seed, next(family.variations))
                views[side] = replace(views[side], seed=seed)
            fork._episode = replace(self._episode, views=views)
        return fork

    def example(self, *, side: Side | None = None) -> Json | None:
        """Training data, as a line of `duet export --format sft`. None before the first move."""
        return chat_example(self._episode.views[side or self.side])

    def _require_running(self) -> None:
        if self._busy:
            raise InputError("This rollout is in the middle of a step. Fork it to try two moves.")
        if self.done:
            raise InputError(f"This rollout is over ({self.status}). Reset, or step a fork.")

    async def _play_on(self) -> None:
        self._family.claim_loop()
        (before, move), others = self._last, self._family.others
        self._busy, self._settled = True, None
        try:
            # Otherwise only the judge is missing, and the conversation stands.
            if not (self._episode.end and self._episode.end.gradable and move):
                self._episode = await others.after(before, move, self._episode, self._keep)
            if not self._episode.awaits:
                await self._settle()
        except BaseException as error:  # Cancelled, most likely. The same move can be retried.
            self._settled = self._family.rewards.cancelled(self._episode)
            if isinstance(error, Misconfigured):
                raise InputError(str(error)) from None
            raise
        finally:
            self._busy = False

    def _keep(self, episode: Episode) -> None:
        self._episode = episode

    async def _settle(self) -> None:
        family = self._family
        await family.others.leave()
        self._settled = settled = await family.rewards.settle(self._episode)
        strict = settled.record.grade.strict
        if strict is not None and agent_had_a_turn(self._episode):
            family.note_verdict(family.difficulty, bool(strict))


async def begin(family: Family, episode: Episode) -> Rollout:
    rollout = Rollout(family, episode)
    await rollout._play_on()
    return rollout


def derived_seed(seed: int, number: int) -> int:
    return int.from_bytes(hashlib.sha256(f"{seed} {number}".encode()).digest()[:4]) >> 1
