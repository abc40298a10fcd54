from statistics import mean

import pytest
from rank_bm25 import BM25Okapi

from benchmarks.retrieval import load, recalls
from duetbench._core.world.domain import ToolCrash
from duetbench._retrieval.knowledge_base import KnowledgeBase
from duetbench._retrieval.settings import read_settings
from tests.retrieval.shop import ask, ids, shop
from tests.support.outside import shared


@pytest.fixture(scope="module")
def official():
    documents, kinds = load(shared("official"))
    return KnowledgeBase(documents, read_settings("bm25", None)), kinds["Opening"]


@pytest.mark.slow
def test_bm25_ranks_and_scores_as_rank_bm25_does(official):
    base, questions = official
    theirs = BM25Okapi([document.content.lower().split() for document in base.documents])
    for query in [query for query, _ in questions] + ["the the of", "APY"]:
        scores = theirs.get_scores(query.lower().split())
        places = sorted(range(len(scores)), key=scores.__getitem__, reverse=True)[:10]
        hits = base.search(query, 10, "bm25")
        assert [hit.place for hit in hits] == places
        assert [hit.score for hit in hits] == pytest.approx([scores[place] for place in places])


def test_stems_at_least_double_the_recall(official):
    base, questions = official
    plain, stemmed = (mean(recalls(base, ranker, questions)) for ranker in ("bm25", "stemmed"))
    assert stemmed >= 2 * plain > 0


async def test_the_real_minilm_finds_what_shares_no_word_with_the_query():
    hybrid = shop("hybrid")
    await hybrid._searcher.open()
    for query, wanted in [("Where can I leave my vehicle?", "parking"), ("diving", "pool")]:
        assert ids(ask(shop(), "KB_search", query=query)) == []
        assert ids(ask(hybrid, "KB_search", query=query))[0] == wanted
    assert ids(ask(hybrid, "KB_search", query="padlock"))[0] == "lockers (old)"
    assert ids(ask(hybrid, "KB_search", query="medieval poetry")) == []
    await hybrid._searcher.close()


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(ToolCrash, match="has no onnx/model"):
        ask(shop("hybrid", embedder=f"local/{tmp_path}"), "KB_search", query="cap")
