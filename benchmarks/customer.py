"""How closely the scripted customer follows what model customers did in recorded conversations.

Before each of the model customer's turns, the scripted one is put in the same situation and takes
the turn itself. `f1` is the micro-F1 of its state-changing calls against the model's.
"""

import argparse
import asyncio
import gzip
import json
import os
import sys
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from duetbench import Call, Episode, InputError, Move, Suite, Turns, load_suite
from duetbench._tasks.official.tau_tasks import read_task

Conversation = Mapping[str, Any]

_PROJECT = Path(__file__).resolve().parent.parent
_NO_LIMITS = Turns(max_steps=sys.maxsize, max_errors=sys.maxsize)


@dataclass(frozen=True)
class Turn:
    """One customer turn, as the model took it and as the scripted customer did."""

    heard: str
    recorded: Counter[str]
    scripted: Counter[str]
    reply: str


async def turns(suite: Suite, conversation: Conversation) -> AsyncIterator[Turn]:
    """Recorded results are in other words than ours, so the recorded calls are run again."""
    task = suite._adapt(read_task(conversation["task"], suite.domain))
    customer = suite.baselines["scripted"](task)
    episode = Episode.start(suite, task, _NO_LIMITS, slips=0.0)
    messages = [m for m in conversation["messages"] if m["role"] in ("assistant", "user")]
    heard = ""
    for side, moves in _by_turn(messages[1:]):  # The episode opens with its own greeting.
        if episode.awaits != side:
            return
        if side == "customer":
            fork, made = episode, list[Call]()
            while (move := await customer(fork.view)).calls:
                fork = fork.play(move)
                made += move.calls
            recorded = [call for step in moves for call in step.calls]
            yield Turn(heard, _writes(suite, recorded), _writes(suite, made), move.text)
        for move in moves:
            episode, heard = episode.play(move), move.text


def _by_turn(messages: Sequence[Mapping[str, Any]]) -> Iterator[tuple[str, list[Move]]]:
    """A turn is one side's calls and the words that end them."""
    moves: list[Move] = []
    for number, message in enumerate(messages, 1):
        calls = [Call(call["name"], call["arguments"]) for call in message.get("tool_calls") or ()]
        moves.append(Move(calls=calls) if calls else Move(message.get("content") or "..."))
        if not calls or number == len(messages):
            yield "customer" if message["role"] == "user" else "agent", moves
            moves = []


def _writes(suite: Suite, calls: Sequence[Call]) -> Counter[str]:
    """Calls of the customer's tools that can change state, by name and arguments."""
    tools = suite.domain.tools
    return Counter(
        f"{call.name} {json.dumps(call.arguments, sort_keys=True).lower()}"
        for call in calls
        if (tool := tools.get(call.name)) and tool.side == "customer" and tool.kind == "write"
    )


def score(taken: Sequence[Turn]) -> dict[str, float | None]:
    shared = sum((turn.recorded & turn.scripted).total() for turn in taken)
    recorded = sum(turn.recorded.total() for turn in taken)
    scripted = sum(turn.scripted.total() for turn in taken)

    def share(part: int, whole: int) -> float | None:
        return round(part / whole, 4) if whole else None

    return {
        "f1": share(2 * shared, recorded + scripted),
        "precision": share(shared, scripted),
        "recall": share(shared, recorded),
        "turns": len(taken),
        "recorded_calls": recorded,
    }


async def measure(suite: Suite, conversations: Sequence[Conversation]) -> dict[str, Any]:
    by_model: defaultdict[str, list[Turn]] = defaultdict(list)
    for conversation in conversations:
        if conversation.get("mode") != "no-user":
            model = str(conversation.get("agent_model"))
            by_model[model] += [turn async for turn in turns(suite, conversation)]

    return {
        **score([turn for taken in by_model.values() for turn in taken]),
        "by_agent_model": {model: score(by_model[model]) for model in sorted(by_model)},
    }


def read_conversations(path: Path) -> list[Conversation]:
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
            conversations = [json.loads(line) for line in lines if line.strip()]
    except (OSError, EOFError, ValueError) as error:
        raise InputError(f"Cannot read {path} as JSON Lines: {error}") from error
    if not all(isinstance(c, dict) and {"task", "messages"} <= c.keys() for c in conversations):
        raise InputError(f"Each line of {path} must be an object with `task` and `messages`.")
    return conversations


def data_near(file: Path) -> Path | None:
    folders = (file.resolve().parent.parent / "official", _PROJECT.parent / "shared" / "official")
    return next((folder for folder in folders if folder.is_dir()), None)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="telecom conversations, as JSON Lines or gzipped")
    parser.add_argument(
        "--data",
        help="official data; else DUETBENCH_DATA, `official` beside FILE's folder, "
        "`../shared/official` beside the project, or the cache",
    )
    options = parser.parse_args()
    data = options.data or os.environ.get("DUETBENCH_DATA") or data_near(options.file)
    try:
        conversations = read_conversations(options.file)
        suite = load_suite("telecom", suite="official", data=data)
        print(json.dumps(asyncio.run(measure(suite, conversations)), indent=2))
    except InputError as error:
        print(error, file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
