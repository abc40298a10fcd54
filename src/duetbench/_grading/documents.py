"""Which of the documents that a task needs the agent saw."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from duetbench._core.episode.documents import SEARCH_TOOLS, Document
from duetbench._core.episode.events import Event, results
from duetbench._core.episode.suite import Suite
from duetbench._core.episode.task import Task
from duetbench._grading.verdict import Finding, Grade

_IN_THE_PROMPT = ("full_kb", "golden_retrieval")
# What a search, grep, `cat -n` or `nl` puts before a line.
_LABEL = re.compile(r"Content: |(?:\S+?\.md[:-])?(?:\d+[:\t-])?")


def with_documents(verdicts: Grade, suite: Suite, task: Task, events: Sequence[Event]) -> Grade:
    """Adds measures and findings, and never changes a verdict."""
    if not task.documents:
        return verdicts
    known = suite._documents_by_id
    needed = [known[name] for name in dict.fromkeys(task.documents) if name in known]
    answers = [result for _, result in results(events) if result.side == "agent"]
    searched = any(answer.call.name in SEARCH_TOOLS for answer in answers)
    # Without retrieval, the prompt may hold them.
    if not needed or not (suite.retrieval or searched):
        return verdicts
    missing = []
    if not suite.retrieval or suite.retrieval["name"] not in _IN_THE_PROMPT:
        shown = _Shown([answer.text for answer in answers if not answer.error], suite)
        missing = [document for document in needed if not shown.includes(document)]
    measures = {**verdicts.measures, "documents_seen": (len(needed) - len(missing), len(needed))}
    findings = verdicts.findings
    if verdicts.strict == 0 and findings and findings[0].party == "agent":
        findings += (_finding(missing, needed),)
    return replace(verdicts, findings=findings, measures=measures)


class _Shown:
    """The lines of text that the agent's tool results showed it."""

    def __init__(self, texts: Sequence[str], suite: Suite) -> None:
        self._holders = _holders(suite)
        self._text = "\n".join(texts)
        lines = {line.strip() for line in self._text.split("\n")}
        self._lines = lines | {_LABEL.sub("", line, count=1).strip() for line in lines}

    def includes(self, document: Document) -> bool:
        """Whether the agent saw at least half of the text that is unique to this document.

        Similar documents share their other lines. One with no unique line must have been shown in
        full, with its title.
        """
        lines = _body(document)
        if own := [line for line in lines if self._holders[line] == 1]:
            seen = sum(len(line) for line in own if line in self._lines)
            return 2 * seen >= sum(map(len, own))
        return lines <= self._lines and document.title in self._text


def _body(document: Document) -> set[str]:
    lines = {line.strip() for line in document.content.split("\n")}
    return {line for line in lines if line.strip("# ") not in ("", document.title)}


@lru_cache(maxsize=4)
def _holders(suite: Suite) -> Counter[str]:
    """How many documents have each line."""
    return Counter(line for document in suite.documents for line in _body(document))


def _finding(missing: Sequence[Document], needed: Sequence[Document]) -> Finding:
    names = ", ".join(document.id for document in missing or needed)
    if not missing:
        detail = f"The agent saw every document that the task needs: {names}."
        return Finding("agent", "document_misapplied", None, detail, decides=False)
    share = f"{len(missing)} of the {len(needed)} documents" if needed[1:] else "the document"
    detail = f"The agent never saw {share} needed: {names}."
    return Finding("agent", "document_not_seen", None, detail, decides=False)
