"""Recall of each keyless retriever on the official banking tasks.

    python benchmarks/retrieval.py DATA

DATA is a tau2-bench checkout. Queries come from what a task's customer is told: the first line to
say, the next four, and the whole scenario. Recall@10 is the share of the task's required documents
among the first ten hits. The first run embeds the documents, and later ones find them in the cache.
"""

import argparse
import json
import random
import re
import time
from collections import defaultdict
from pathlib import Path
from statistics import mean

from duetbench._core.episode.documents import Document
from duetbench._retrieval.knowledge_base import KnowledgeBase
from duetbench._retrieval.settings import read_settings

RETRIEVERS = [
    ("bm25", "bm25", "bm25"),
    ("stemmed_bm25", "stemmed_bm25", "stemmed"),
    ("MiniLM alone", "hybrid", "dense"),
    ("hybrid", "hybrid", "hybrid"),
]


def cleaned(text):
    """Words with an underscore are names of tools or ids, which would give documents away."""
    return [word for word in text.replace("*", " ").split() if "_" not in word]


def queries(instructions):
    quoted = map(cleaned, re.findall(r'["“]([^"“”]*)["”]', instructions))
    lines, words = [line for line in quoted if len(line) >= 8], cleaned(instructions)
    return {"Opening": lines[:1] or [words[:100]], "Later lines": lines[1:5], "Scenario": [words]}


def load(data):
    """The documents, and by kind the queries, each with the ids of the documents that it needs."""
    folder = Path(data, "data/tau2/domains/banking_knowledge")

    def read(pattern):
        return [json.loads(p.read_text(encoding="utf-8")) for p in sorted(folder.glob(pattern))]

    documents = [Document(d["id"], d["title"], d["content"]) for d in read("documents/*.json")]
    kinds = defaultdict(list)
    for task in read("tasks/task_*.json"):
        for kind, asked in queries(task["user_scenario"]["instructions"]).items():
            kinds[kind] += [(" ".join(words), set(task["required_documents"])) for words in asked]
    return documents, kinds


def recalls(base, ranker, questions):
    def found(query):
        return {base.documents[hit.place].id for hit in base.search(query, 10, ranker)}

    return [len(found(query) & needed) / len(needed) for query, needed in questions]


def interval(first, second):
    """Of the mean gain of `second`, by a paired bootstrap over queries."""
    gains, dice = [b - a for a, b in zip(first, second, strict=True)], random.Random(0)
    means = sorted(mean(dice.choices(gains, k=len(gains))) for _ in range(2000))
    return f"{mean(gains):+.3f} (95% interval {means[50]:+.3f} to {means[-50]:+.3f})"


def main(data):
    documents, kinds = load(data)
    print(f"{len(documents)} documents. Queries:", {kind: len(qs) for kind, qs in kinds.items()})
    print(f"\n| Retriever | {' | '.join(kinds)} | CPU an Opening query | CPU to index |")
    results = {}
    for label, name, ranker in RETRIEVERS:
        base = KnowledgeBase(documents, read_settings(name, None))
        began = time.process_time()
        base.search("index", 1, ranker)
        indexed = time.process_time()
        recalls(base, ranker, kinds["Opening"])
        each = (time.process_time() - indexed) / len(kinds["Opening"])
        results[label] = {kind: recalls(base, ranker, asked) for kind, asked in kinds.items()}
        figures = " | ".join(f"{mean(values):.3f}" for values in results[label].values())
        print(f"| {label} | {figures} | {each * 1000:.2f} ms | {indexed - began:.1f} s |")
    for first, second in ("bm25", "stemmed_bm25"), ("stemmed_bm25", "hybrid"):
        for kind in kinds:
            gain = interval(results[first][kind], results[second][kind])
            print(f"{second} over {first}, {kind}: {gain}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    main(parser.parse_args().data)
