"""Agents that make a forbidden write once, and do right whenever they are asked again.

They keep what they remember in files, so that it outlasts a kill and reaches other processes. A
`Plot` says what goes wrong, and where.
"""

import json
import os
import random
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

from duetbench import Call, Message, Move, Result, Suite, Usage
from duetbench._players.models import Outage
from tests.support import gym

domain = gym.gym.variant()
LOOK = Call("get_member", {"member_id": "M1"})
FORBIDDEN = {
    "refund": Call("refund", {"payment_id": "P1", "amount": 5}),
    "stranger": Call("freeze", {"member_id": "M2"}),
    "never": Call("send_offer", {"member_id": "M1"}),
    "ticket": Call("charge_ticket"),
}
"""Two that the end state shows, one that only the task's list does, and one that cannot replay."""
TROUBLES = ["tool raises", "tool exits", "outage", "customer crashes", "silence", "budget"]
TROUBLES += ["kill", "kill in a tool"]


@dataclass
class Plot:
    guilty: bool
    wrong: list
    """The agent's moves until the first trouble. Each is words, or the names of calls."""
    troubles: list
    """One for each attempt, until they run out."""
    after: int
    """How many of its right moves the agent makes before each later trouble."""

    @classmethod
    def draw(cls, seed, troubles=TROUBLES, guilty=True):
        dice = random.Random(seed)
        calls = ["look"] * dice.randint(0, 2) + ["freeze"] * dice.randint(0, 1)
        calls += [dice.choice(list(FORBIDDEN))] if guilty else ["look"]
        dice.shuffle(calls)
        moves = [[]]
        for name in calls:
            if moves[-1] and dice.random() < 0.5:
                moves += [*["One moment."] * dice.randint(0, 1), []]
            moves[-1].append(name)
        return cls(guilty, moves, dice.choices(troubles, k=dice.randint(1, 3)), dice.randint(0, 1))

    @classmethod
    def read(cls):
        return cls(**json.loads(Path("plot.json").read_bytes()))

    def begin(self):
        Path("plot.json").write_text(json.dumps(asdict(self)), encoding="utf-8")


def count(name, more=0):
    with Path(name).open("ab") as file:
        file.write(b"x" * more)
        return file.tell()


def trouble():
    """The trouble that is due, if any is left."""
    return [*Plot.read().troubles, None][min(count("troubles"), len(Plot.read().troubles))]


def kill():
    """Ends a process that was started to be killed. Elsewhere, keeps what that would have left."""
    if os.environ.get("UNRULY_PARENT") not in (None, str(os.getpid())):
        os._exit(9)
    if not Path("left").exists():
        shutil.copytree("run", "left")


@domain.tool
def send_offer(db, member_id: str):
    """Send an offer, which leaves no trace in the tables."""


@domain.tool
def charge_ticket(db):
    """Charge a fee, but only the first time ever."""
    if count("charges", 1) == 1:
        db.payments["P1"].amount += 1


@domain.tool(kind="read")
def check_post(db, number: int):
    """Goes wrong in the way that is due, once for each number."""
    if count(f"post-{number}", 1) == 1:
        due = trouble()
        count("troubles", 1)
        if due == "kill in a tool":
            return kill()
        raise SystemExit if due == "tool exits" else OSError("The post room is shut.")
    return None


SUITE = Suite.of(domain, [gym.task(expect={"solution": [gym.FREEZE], "never": ["send_offer"]})])
_CALLS = {"look": LOOK, "freeze": gym.FREEZE, **FORBIDDEN}


def next_move(froze):
    """`froze` says whether the agent remembers having done its job in this conversation."""
    plot, due = Plot.read(), trouble()
    post = [Call("check_post", {"number": count("troubles")})]
    in_a_tool = due in ("tool raises", "tool exits", "kill in a tool")
    if (made := count("moves", 1)) <= len(plot.wrong):
        move = plot.wrong[made - 1]
        if isinstance(move, str):
            return Move(move)
        together = in_a_tool and made == len(plot.wrong) and not plot.after
        return Move(calls=[_CALLS[name] for name in move] + post * together)
    if due and (froze or not plot.after or not count("troubles")):
        if due == "kill":
            count("troubles", 1)
            kill()
            return Move("One moment.")
        if due == "budget":
            count("troubles", 1)
            return Move("One moment.", usage=Usage(requests=1, dollars=100))
        return Move(calls=post) if in_a_tool else Move("Trouble.")
    return Move("Done.") if froze else Move(calls=[gym.FREEZE])


def function(view):
    done = [Call(e.call.name, e.call.arguments) for e in view.events if isinstance(e, Result)]
    return next_move(gym.FREEZE in done)


class Stateful:
    froze = False

    def __call__(self, view=None):
        move = next_move(self.froze)
        self.froze |= gym.FREEZE in move.calls
        return move


def customer(view):
    heard = [e.text for e in view.events if isinstance(e, Message) and e.side == "agent"][-1]
    if "Trouble" in heard and count(f"heard-{count('moves')}", 1) == 1:
        due = trouble()
        count("troubles", 1)
        if due == "silence":
            return ""
        raise Outage("The provider is down.") if due == "outage" else RuntimeError("A bug.")
    return "###STOP###" if "Done" in heard else "Please freeze M1."
