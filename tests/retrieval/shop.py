"""A small knowledge base, and ways to put questions to it."""

import re
from dataclasses import replace

from duetbench import Call, Move, Outcome, Scenario, Suite, Task
from duetbench._core.episode.documents import Document
from duetbench._retrieval.suites import with_retrieval
from tests.support.chat_server import Raw
from tests.support.gym import gym

DOCUMENTS = [
    Document(
        "freezing",
        "Pausing a membership",
        "Members may freeze twice a year.\nFreezing costs nothing.\nAsk at the front desk.",
    ),
    Document(
        "refunds",
        "Getting money back",
        "A payment is refunded within 14 days.\nRefunds go to the card.\nAsk at the front desk.",
    ),
    Document("pool", "The pool", "Swimmers must wear a cap.\nThe water is kept at 28 degrees."),
    Document("lockers (old)", "Lockers", "Bring a padlock for your locker. Lost keys cost $5."),
    Document("parking", "Parking", "Cars may stay for two hours.\nAsk at the front desk."),
]
FREEZE = Call("freeze", {"member_id": "M1"})
TASK = Task(
    id="freeze",
    customer=Scenario(wants="Freeze my membership."),
    ticket="Freeze M1.",
    expect=Outcome(solution=(FREEZE,)),
    documents=("freezing", "refunds"),
)
SHOP = replace(Suite.of(gym, [TASK]), documents=DOCUMENTS)
_TOPICS = ("freez", "refund", "swim", "locker", "car")


def shop(name=None, **args):
    return with_retrieval(SHOP, name, args or None)


def ask(suite, tool, **arguments):
    return suite.domain.call(suite.domain.state, Call(tool, arguments))


def ids(effect):
    return re.findall(r"(?m)^   ID: (.*)", effect.text)


def search(query):
    return Call("KB_search", {"query": query})


def agent(*calls):
    """Makes one call a move, and then closes the ticket."""

    async def play(view):
        made = sum(event.type == "result" for event in view.events)
        return Move(calls=[calls[made] if made < len(calls) else Call("done")])

    return play


def embeddings(body):
    """A stand-in model with an axis for each topic, and one for a text that has none."""
    rows = []
    for index, text in enumerate(body["input"]):
        vector = [len(re.findall(rf"\b{topic}(?!d)", text.lower())) for topic in _TOPICS]
        rows.append({"index": index, "embedding": [*vector, int(not any(vector))]})
    return Raw(200, {"data": rows[::-1], "usage": {"prompt_tokens": 10 * len(rows)}})


def served(server, role="embedder", **args):
    return {role: "test", f"{role}_url": server.url, f"{role}_args": {"retries": 0, **args}}
