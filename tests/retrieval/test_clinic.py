"""A user's domain, with documents and a step for the customer, under every configuration."""

import pytest

import duetbench
from duetbench import Call, Move
from duetbench._retrieval.configurations import CONFIGURATIONS, MINILM
from tests.retrieval.shop import embeddings, served
from tests.support.chat_server import ChatServer
from tests.support.outside import PROJECT
from tests.support.running import records

pytestmark = pytest.mark.slow

CLINIC = PROJECT / "examples" / "clinic"
QUERY = {"query": "repeat prescription consent"}
SEARCHES = {
    **dict.fromkeys(("KB_search", "KB_search_bm25", "KB_search_dense"), QUERY),
    "grep": {"pattern": "consent"},
    "shell": {"command": "grep -il consent *.md | xargs cat"},
}
CLAUSE = "must confirm consent in the portal"


async def front_desk(view):
    """Uses each search that it has, and asks for consent only if the handbook told it to."""
    found = [event.text for event in view.events if event.type == "result"]
    if not found:
        searches = [Call(t.name, SEARCHES[t.name]) for t in view.tools if t.name in SEARCHES]
        return Move(calls=[Call("get_patient", {"patient_no": "00630"}), *searches])
    if not all(CLAUSE in text for text in found[1:] or [view.prompt]):
        return Move("I have ordered it." if "Ordered" in found[-1] else "I cannot help with that.")
    if view.events[-1].type == "result":
        return Move("Please confirm consent for RX204 in the portal.")
    return Move(calls=[Call("order_repeat", {"rx_no": "RX204"})])


@pytest.fixture(scope="module")
def server():
    with ChatServer(lambda body: embeddings(body) if "input" in body else {"content": "9"}) as one:
        yield one


@pytest.mark.parametrize("name", CONFIGURATIONS)
def test_the_handbook_reaches_the_agent_and_the_run_can_be_graded_again(server, name):
    configuration, args = CONFIGURATIONS[name], {}
    if configuration.embedder not in (None, MINILM):
        args |= served(server)
    if configuration.reranked:
        args |= served(server, "reranker")
    options = {"task_ids": ["consent-first"], "trials": 1, "slips": 0, "out": "r"}
    duetbench.run(CLINIC, agent=front_desk, retrieval=name, retrieval_args=args, **options)
    asked = len(server.requests)
    duetbench.grade("r", out="again")
    assert len(server.requests) == asked

    informed = int(name != "no_knowledge")
    for [record] in records("r"), records("again"):
        assert record.grade.strict == informed
        assert tuple(record.grade.measures["documents_seen"]) == (informed, 1)
