import json
import pickle
from dataclasses import replace

import pytest

from duetbench import Episode, InputError, Turns, load_suite
from duetbench._core.episode.documents import Document
from duetbench._retrieval.configurations import CONFIGURATIONS
from duetbench._retrieval.settings import Settings
from duetbench._retrieval.suites import as_recorded, with_retrieval
from tests.retrieval.shop import DOCUMENTS, SHOP, TASK, ask, ids, shop
from tests.support.outside import PROJECT, shared


def view(suite, task=TASK):
    return Episode.start(suite, task, Turns()).views["agent"]


@pytest.fixture
def keys(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENROUTER_API_KEY"):
        monkeypatch.setenv(name, "sk-not-to-be-saved")


def test_documents_come_with_a_keyless_search_that_knows_word_stems():
    suite = shop()
    assert suite.retrieval == {"name": "stemmed_bm25", "top_k": 10}
    assert ids(ask(suite, "KB_search", query="Refunding payments?")) == ["refunds"]
    assert ids(ask(suite, "KB_search", query="pausing")) == ["freezing"]  # By its title.
    assert "KB_search" not in SHOP.domain.tools
    assert with_retrieval(suite) is suite


def test_a_hit_has_rank_title_id_score_and_the_whole_text():
    assert ask(shop("grep_only"), "grep", pattern="PADLOCK|keys").text == (
        f"1. Lockers\n   ID: lockers (old)\n   Score: 2.0000\n   Content: {DOCUMENTS[3].content}\n"
    )


def test_ties_go_by_id_whatever_the_order_of_the_documents():
    backwards = with_retrieval(replace(SHOP, documents=DOCUMENTS[::-1]), "grep_only")
    assert ids(ask(backwards, "grep", pattern="front desk")) == ["freezing", "parking", "refunds"]
    assert backwards.hashes([TASK]) == shop("grep_only").hashes([TASK])


@pytest.mark.parametrize("name", ["bm25_grep", "stemmed_bm25_grep"])
def test_a_search_that_matches_nothing_says_so(name):
    for found in ask(shop(name), "KB_search", query="zebra"), ask(shop(name), "grep", pattern="zz"):
        assert (found.text, found.error) == ("No document matches this search.", False)


def test_a_word_in_half_of_a_tiny_base_is_still_found():
    tiny = with_retrieval(replace(SHOP, documents=DOCUMENTS[1:3]), "bm25")
    assert ids(ask(tiny, "KB_search", query="swimmers")) == ["pool"]


def test_grep_takes_an_invalid_pattern_literally_and_obeys_its_settings():
    odd = replace(SHOP, documents=[*DOCUMENTS, Document("odd", "Odd", "See (a")])
    assert ids(ask(with_retrieval(odd, "grep_only"), "grep", pattern="(a")) == ["odd"]
    assert ids(ask(shop("grep_only", case_sensitive=True), "grep", pattern="ASK")) == []
    assert len(ids(ask(shop("grep_only", grep_top_k=2), "grep", pattern="ask"))) == 2


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("KB_search_bm25", {"query": " "}),
        ("KB_search_bm25", {"query": "cap", "k": 0}),
        ("KB_search_bm25", {"query": 5}),
        ("KB_search_dense", {"query": "cap " * 9000}),
    ],
)
def test_a_bad_query_is_a_tool_error(keys, tool, arguments):
    assert ask(shop("alltools"), tool, **arguments).error


def test_the_prompt_holds_all_documents_or_the_required_ones_or_none():
    def shown(name):
        return [
            d.id for d in DOCUMENTS if f"## {d.title}\n\n{d.content}" in view(shop(name)).prompt
        ]

    assert len(shown("full_kb")) == len(DOCUMENTS)
    assert shown("golden_retrieval") == ["freezing", "refunds"]
    assert shown("bm25") == []
    assert view(shop("no_knowledge")).prompt == view(SHOP).prompt


def test_a_suites_own_template_is_used_unless_it_would_name_the_wrong_embedder(keys):
    own = replace(SHOP, retrieval_prompts={"openai_embeddings": "Search with OpenAI."})
    assert with_retrieval(own, "openai_embeddings").domain.policy == "Search with OpenAI."
    other = with_retrieval(own, "openai_embeddings", '{"embedder": "ollama/nomic-embed-text"}')
    assert other.domain.policy.startswith(SHOP.domain.policy)


@pytest.mark.parametrize("name", CONFIGURATIONS)
def test_the_record_has_no_secret_and_restores_prompt_and_tools_without_a_key(
    name, keys, monkeypatch
):
    suite = shop(name)
    record = json.dumps(suite.retrieval)
    assert "sk-not" not in record
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.delenv("OPENROUTER_API_KEY")
    restored = as_recorded(SHOP, json.loads(record))
    assert restored.hashes([TASK]) == suite.hashes([TASK])
    assert view(restored).prompt == view(suite).prompt
    assert "{{" not in view(suite).prompt


def test_a_changed_document_changes_the_suites_hash():
    edited = replace(SHOP, documents=[replace(DOCUMENTS[0], content="Never."), *DOCUMENTS[1:]])
    assert edited.hashes([TASK])["suite"] != SHOP.hashes([TASK])["suite"]


def test_search_tools_that_have_been_used_can_be_sent_to_another_process():
    suite = shop("terminal_use")
    ask(suite, "shell", command="ls")
    copy = pickle.loads(pickle.dumps(suite._searcher))
    assert copy.shell(None, "ls p*") == "parking.md\npool.md\n"


@pytest.mark.parametrize(
    ("name", "args", "message"),
    [
        ("bm52", None, "Did you mean 'bm25'"),
        ("terminal_use_write", None, "cannot write"),
        ("bm25", "{top_k: 3}", "--retrieval-args is not valid JSON"),
        ("bm25", "[3]", "must be a JSON object"),
        ("bm25", {"topk": 3}, "Did you mean 'top_k'"),
        ("bm25", {"top_k": 0}, "top_k: Input should be greater"),
        ("full_kb", {"top_k": 3}, "It takes none"),
        ("alltools", None, "Set OPENAI_API_KEY"),
        ("qwen_embeddings", None, "Set OPENROUTER_API_KEY"),
        ("bm25_reranker", None, "Set OPENAI_API_KEY"),
        ("alltools", {"embedder_url": "http://localhost:1/v1"}, 'add "embedder"'),
        ("alltools", {"embedder": "m", "embedder_url": "nowhere"}, "embedder_url is not a valid"),
    ],
)
def test_bad_settings_are_refused_with_the_fix(name, args, message):
    with pytest.raises(InputError, match=message):
        with_retrieval(SHOP, name, args)


def test_a_domain_without_documents_refuses_retrieval():
    with pytest.raises(InputError, match="has no documents"):
        with_retrieval(replace(SHOP, documents=()), "bm25")


def test_list_names_the_configurations(duet):
    assert [way["name"] for way in duet("list", "--json").json["retrieval"]] == [*CONFIGURATIONS]
    assert "golden_retrieval" in duet("list").words


def test_the_official_suite_has_its_own_prompts_and_the_record_names_what_differs(keys):
    official = load_suite("banking", "official", data=shared("official"))
    bm25, everything = (with_retrieval(official, name) for name in ("bm25", "AllTools"))
    assert bm25.domain.policy == official.retrieval_prompts["bm25"]
    assert "text-embedding-3-large" in everything.domain.policy
    assert any("bashkit" in line for line in everything.retrieval["differences"])
    other = with_retrieval(official, "alltools", {"embedder": "openai/text-embedding-3-small"})
    assert any("embedder is not" in line for line in other.retrieval["differences"])
    task = official.tasks["task_001"]
    prompt = view(with_retrieval(official, "golden_retrieval"), task).prompt
    assert all(document.content in prompt for document in official._required_documents(task))


def test_the_page_names_every_setting_and_configuration():
    text = (PROJECT / "docs" / "retrieval.md").read_text(encoding="utf-8")
    families = {name.removesuffix("_grep").removesuffix("_reranker") for name in CONFIGURATIONS}
    assert [name for name in (*Settings.model_fields, *families) if f"`{name}`" not in text] == []
