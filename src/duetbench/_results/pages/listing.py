"""One short row for each episode, and the filters that pick among them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from duetbench._grading.conduct import BROKEN
from duetbench._grading.kinds import title
from duetbench._results.pages.contents import Contents, Json, titled
from duetbench._results.scores.tally import EpisodeResult
from duetbench._results.writers.text import VERDICTS

Mark = tuple[str, str]
"""A facet and one of its values. Both stand in addresses that users share, so they are public."""
Groups = Mapping[str, Mapping[str, Sequence[str]]]
"""Task ids by a field of the tasks, and then by its value."""

PARTIES = {
    "agent": "The agent",
    "customer": "The simulated customer",
    "task": "The task",
    "infrastructure": "Infrastructure",
}
_FACETS = {
    "outcome": "Outcome",
    "flag": "Flag",
    "party": "At fault",
    "cause": "Cause",
    "rule": "Broken rule",
    "noted": "Noted",
    "ending": "Ending",
}
_TITLES = {
    "outcome": {"pass": "Passed", "fail": "Failed", "ungraded": "Ungraded"},
    "party": PARTIES,
    "flag": {
        "broke": "Broke a rule",
        "differ": "Strict and reference differ",
        "overruled": "Overruled",
        "customer_error": "Customer error",
        "critical": "Critical customer error",
    },
}
_SEARCHED = 300
"""Characters of each finding's detail."""


def in_order(contents: Contents) -> dict[int, EpisodeResult]:
    """By task and then trial. Trials of one task are alike, so they compress well together."""
    places = {task_id: place for place, task_id in enumerate(contents.summary.tasks)}
    return dict(
        sorted(
            contents.scores.items(),
            key=lambda item: (places.get(item[1].task_id, len(places)), item[1].trial),
        )
    )


def listing(contents: Contents, groups: Groups) -> Json:
    tagged: defaultdict[str, list[Mark]] = defaultdict(list)
    for name, values in groups.items():
        for value, task_ids in values.items():
            for task_id in task_ids:
                tagged[task_id].append((tag_facet(name), value))

    numbers: dict[Mark, int] = {}
    counts: Counter[Mark] = Counter()
    rows = []
    for key, score in in_order(contents).items():
        marks = dict.fromkeys([*marks_of(contents, score), *tagged[score.task_id]])
        counts.update(marks.keys())
        numbered = [numbers.setdefault(mark, len(numbers)) for mark in marks]
        rows.append(_row(contents, score) | {"key": key, "marks": numbered})

    options: defaultdict[str, list[Json]] = defaultdict(list)
    tags = [(tag_facet(name), value) for name, values in groups.items() for value in values]
    for mark in [*(mark for mark, _ in counts.most_common() if mark[0] in _FACETS), *tags]:
        if counts[mark]:
            option = {"value": mark[1], "title": mark_title(mark), "count": counts[mark]}
            options[mark[0]].append(option | {"mark": numbers[mark]})
    titles = _FACETS | {tag_facet(name): titled(name) for name in groups}
    facets = [{"name": name, "title": t, "options": options[name]} for name, t in titles.items()]
    return {"episodes": rows, "facets": facets}


def tag_facet(name: str) -> str:
    return f"by.{name}"


def marks_of(contents: Contents, score: EpisodeResult) -> Iterator[Mark]:
    yield "outcome", VERDICTS[contents.verdict(score)]
    if score.strict != 1 and score.findings:
        yield "cause", score.findings[0].kind
        if score.strict == 0:
            yield "party", score.findings[0].party
    yield from (("rule", f.rule) for f in score.findings if f.kind == BROKEN and f.rule)
    beside_cause = score.findings[1:] if score.strict == 0 else score.findings
    yield from (("noted", f.kind) for f in beside_cause if not f.decides and f.kind != BROKEN)
    flags = {
        "broke": score.conduct == 0,
        "differ": {score.strict, score.reference} == {0, 1},
        "overruled": score.id in contents.overrules,
        "customer_error": score.customer_audit in ("error", "critical"),
        "critical": score.customer_audit == "critical",
    }
    yield from (("flag", name) for name, holds in flags.items() if holds)
    if score.ending:
        yield "ending", score.ending


def mark_title(mark: Mark) -> str:
    facet, value = mark
    if facet in ("cause", "noted", "ending"):
        return title(value)
    return _TITLES.get(facet, {}).get(value, value)


def _row(contents: Contents, score: EpisodeResult) -> Json:
    row = {
        "id": score.id,
        "task": score.task_id,
        "trial": score.trial,
        "outcome": VERDICTS[contents.verdict(score)],
        "details": "\n".join(finding.detail[:_SEARCHED] for finding in score.findings),
    }
    further = {
        "cause": _cause(contents, score),
        "broke": score.conduct == 0,
        "overruled": score.id in contents.overrules,
    }
    return row | {name: value for name, value in further.items() if value}


def _cause(contents: Contents, score: EpisodeResult) -> str | None:
    verdict = contents.verdict(score)
    if score.strict == 1:
        return None if verdict else "Passes strict only"
    if not score.findings:
        return {0: "Failed", 1: None, None: "Ungraded"}[verdict]
    cause = score.findings[0]
    text = title(cause.kind) + f" ({cause.party})" * (cause.party != "agent")
    return f"Fails strict: {text}" if verdict else text
