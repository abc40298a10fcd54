"""The overview's counts of findings: failures, broken rules, and what only informs."""

from collections.abc import Iterator, Mapping

from duetbench._grading.kinds import KINDS
from duetbench._results.pages.contents import Contents, Json
from duetbench._results.pages.listing import PARTIES, in_order, mark_title, marks_of
from duetbench._results.writers.text import counted, percent

_RETRIEVAL = "document_not_seen", "document_misapplied"
_EXAMPLE = 240


def causes(contents: Contents) -> Iterator[Json]:
    """Sections, each with groups of rows. A row links to just the episodes that it counts."""
    summary, counter = contents.summary, _Rows(contents)
    if groups := list(_failures(contents, counter)):
        about = "Each failure is counted once, under whoever caused it."
        yield _section("Why episodes failed", about, *groups)
    if (seen := summary.measures.get("documents_seen")) and seen.ratio is not None:
        split = {kind: n for kind, n in summary.notices.items() if kind in _RETRIEVAL}
        about = f"The agent saw {percent(seen.ratio)} of the documents that its tasks needed."
        about += " Its own failures divide like this." * bool(split)
        rows = counter.group("noted", split, sum(split.values()))
        yield _section("Finding the documents", about, rows)
    if (conduct := summary.conduct) and conduct.broken:
        about = "Conduct is checked apart from the outcome, so a pass can break a rule too."
        yield _section(
            "Broken rules", about, counter.group("rule", conduct.broken, conduct.checked)
        )
    if notices := {kind: n for kind, n in summary.notices.items() if kind not in _RETRIEVAL}:
        about = "Episodes with a finding that informs, and decided no verdict."
        yield _section("Also noted", about, counter.group("noted", notices, summary.graded))


def _section(title: str, about: str, *groups: Json) -> Json:
    return {"title": title, "about": about, "groups": groups}


def _failures(contents: Contents, counter: "_Rows") -> Iterator[Json]:
    summary = contents.summary
    failed = sum(summary.failures.values())
    noun = "strict failure" if contents.basis == "reference" else "failure"
    for party, kinds in summary.failures_by_party.items():
        about = f"{sum(kinds.values()):,} of {counted(failed, noun)}"
        group = counter.group("cause", kinds, failed, party=party)
        yield group | {"title": PARTIES[party], "about": about}
    if ungraded := {kind: n for kind, n in summary.ungraded_causes.items() if kind != "not_run"}:
        count = sum(ungraded.values())
        about = f"{count:,} counted as failed, through no fault of the agent"
        group = counter.group("cause", ungraded, count, outcome="ungraded")
        yield group | {"title": "Ungraded", "about": about}


class _Rows:
    def __init__(self, contents: Contents) -> None:
        scores = (score for score in in_order(contents).values() if score.findings)
        self._marked = [(score, set(marks_of(contents, score))) for score in scores]

    def group(self, facet: str, counts: Mapping[str, int], whole: int, **within: str) -> Json:
        rows = [
            {
                "title": mark_title((facet, value)),
                "meaning": KINDS[value].meaning if facet != "rule" and value in KINDS else None,
                "example": self._example(within | {facet: value}, value),
                "count": count,
                "share": count / whole,
                "link": within | {facet: value},
            }
            for value, count in counts.items()
        ]
        return {"filter": within, "rows": rows}

    def _example(self, filters: Mapping[str, str], kind_or_rule: str) -> str:
        matching = (score for score, marks in self._marked if marks.issuperset(filters.items()))
        details = (
            finding.detail.removeprefix(f"{kind_or_rule}: ")
            for score in matching
            for finding in score.findings
            if kind_or_rule in (finding.kind, finding.rule)
        )
        return next(details, "")[:_EXAMPLE]
