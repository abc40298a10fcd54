"""Which settings of a run an environment takes, and why it takes no others."""

from collections.abc import Collection, Mapping
from dataclasses import fields
from typing import Any, NoReturn

from duetbench._core.episode.view import View
from duetbench._core.errors import InputError, suggest
from duetbench._core.world.tools import Side
from duetbench._results.exports.sft import LEARNER
from duetbench._runs.settings import RunOptions

_OWN = ("learner", "generated", "difficulty", "progress_weight", "conduct_weight")
_REASONS = {
    "voice voice_args": "A call runs on a clock, so it cannot wait for a move or be forked. "
    "Use duetbench.run for voice.",
    "trials": "Fork a rollout to play its task again.",
    "concurrency workers ray": "Your code decides how many rollouts are open. For several "
    "processes, make an Env with another seed in each.",
    "timeout": "Time your own policy, and end a rollout with truncate().",
    "budget": "Read env.spent, and stop when you choose.",
    "out": "Pass finished rollouts to env.save().",
    "require fail_fast junit markdown html": "Pass finished rollouts to env.save(), and the "
    "folder to duetbench.report.",
    "host port public_url token": "It serves nothing, since your code makes the learner's moves.",
    "agent_name": "A saved run calls the policy the RL learner.",
    "no_preflight": "It sends no request before the first reset.",
}
REFUSED = {name: reason for names, reason in _REASONS.items() for name in names.split()}


class _Learner:
    """Keeps a learner's seat, which is how a saved run names it."""

    seated_as = {"kind": LEARNER, "name": "RL learner"}

    async def __call__(self, view: View) -> NoReturn:
        raise AssertionError("A learner's moves come from Rollout.step.")


def run_options(domain: Any, learners: Collection[Side], settings: Mapping[str, Any]) -> RunOptions:
    if isinstance(domain, list | tuple):
        raise InputError("An Env has one domain. Make one for each, and reset them in turn.")
    taken = [field.name for field in fields(RunOptions) if field.name not in REFUSED]
    for name in settings:
        side = "agent" if name == "nudges" else name.partition("_")[0]
        if name in REFUSED:
            raise InputError(f"An Env does not take {name}. {REFUSED[name]}")
        if name not in taken:
            raise InputError(f"An Env has no setting {name!r}. {suggest(name, [*_OWN, *taken])}")
        if side in learners:
            raise InputError(
                f"The {side} is a learner here, so {name} does not apply. "
                "Call your model yourself, and pass its reply to rollout.step()."
            )
    seats: dict[str, Any] = {side: _Learner() for side in learners}
    return RunOptions(domain, **settings, **seats)
