"""An endless supply of verified tasks, none of which is a repeat."""

import hashlib
import json
from collections.abc import Iterator
from itertools import cycle

from duetbench._core.episode.suite import Maker, Suite
from duetbench._core.episode.task import FORMAT, Origin, Task
from duetbench._core.errors import InputError, suggest
from duetbench._core.world.domain import Domain
from duetbench._tasks.generation.splits import SPLITS, split_of

DIFFICULTIES = range(1, 11)
_MAX_REPEATS = 1000


def generated_tasks(
    suite: Suite, seed: int | str, difficulty: int | None = None, split: str | None = None
) -> Iterator[Task]:
    """Without a difficulty, tasks take each in turn. The arguments are checked at once."""
    if suite.maker is None:
        fix = "Give its domain a `@domain.cases` function."
        raise InputError(
            f"This {suite.domain.name} suite has no maker, so it cannot make tasks. "
            + ("Generate them on the builtin suite." if suite.release else fix)
        )
    if difficulty is not None:
        difficulty = checked_difficulty(difficulty)
    if split is not None and split not in SPLITS:
        raise InputError(f"Generated tasks have no split {split!r}. {suggest(str(split), SPLITS)}")
    return _stream(suite, suite.maker, seed, difficulty, split)


def checked_difficulty(level: int) -> int:
    if level not in DIFFICULTIES:
        raise InputError(f"A difficulty is a whole number from 1 to 10, and not {level!r}.")
    return int(level)


def _origin(suite: Suite) -> Origin:
    return Origin(
        format=FORMAT,
        domain=suite.domain.name,
        data="official" if suite.release else "builtin",
        policy_variant=suite.policy_variant,
    )


def substance(domain: Domain, task: Task) -> str:
    """A key that is equal for tasks with the same start, writes and facts, however worded."""
    writes = sorted(
        json.dumps([call.name, call.arguments], sort_keys=True, default=str)
        for call in task.solution
        if call.name in domain.tools and domain.tools[call.name].kind == "write"
    )
    outcome = task.expect[0]
    # Writes name the customer's rows. Without any, the customer has to be part of the key.
    caller = None if writes else task.tags.get("customer") or str(task.customer)
    goal = outcome.changes, [str(assertion.call) for assertion in outcome.asserts], outcome.says
    parts = task.data, list(map(str, task.setup)), writes, goal, caller
    return json.dumps(parts, sort_keys=True, default=str)


def _stream(
    suite: Suite, maker: Maker, seed: int | str, difficulty: int | None, split: str | None
) -> Iterator[Task]:
    origin, seen, made, repeats = _origin(suite), _Seen(), 0, 0
    for task in suite.tasks.values():
        seen.add(substance(suite.domain, task))
    prefix = "-".join(filter(None, [f"s{seed}", split, f"d{difficulty}" if difficulty else ""]))
    for number, level in enumerate(cycle([difficulty] if difficulty else DIFFICULTIES), 1):
        task = maker(f"{prefix}-{number}", level, split)
        core = substance(suite.domain, task)
        whole = f"{core} {task.tags.get('atoms')} {task.tags.get('complications')}"
        # A user's maker may ignore `split`, so tasks of the other split are dropped here.
        in_split = split is None or split_of(str(task.tags.get("customer", core))) == split
        if in_split and core not in seen and whole not in seen:
            seen.add(whole)
            made, repeats = made + 1, 0
            yield task.model_copy(update={"origin": origin})
        elif (repeats := repeats + 1) == _MAX_REPEATS:
            unusable = "repeats or of the other split" if split else "repeats"
            raise InputError(
                f"The last {repeats} tasks drawn were all {unusable}, so there are no more of "
                f"this kind. Ask for at most {made}, or for another difficulty."
            )


class _Seen:
    """A set in fixed memory (a Bloom filter). A false match only means drawing another task."""

    _BYTES = 8 * 2**20

    def __init__(self) -> None:
        self._bits = bytearray(self._BYTES)

    def add(self, text: str) -> None:
        for byte, bit in self._places(text):
            self._bits[byte] |= 1 << bit

    def __contains__(self, text: str) -> bool:
        return all(self._bits[byte] >> bit & 1 for byte, bit in self._places(text))

    def _places(self, text: str) -> Iterator[tuple[int, int]]:
        digest = hashlib.sha256(text.encode()).digest()
        for offset in range(0, 16, 4):
            yield divmod(int.from_bytes(digest[offset : offset + 4]) % (8 * self._BYTES), 8)
