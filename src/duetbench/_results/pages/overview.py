"""Everything on the report's first page, as JSON. The page only draws these figures."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version

from duetbench._results.pages.causes import causes
from duetbench._results.pages.contents import Contents, Json, badge, titled
from duetbench._results.pages.headline import headline
from duetbench._results.pages.listing import (
    Groups,
    in_order,
    listing,
    tag_facet,
)
from duetbench._results.pages.tables import tables
from duetbench._results.scores.summary import Summary
from duetbench._results.scores.tags import grouped
from duetbench._results.scores.tally import TaskResult, breakdown
from duetbench._results.writers.text import counted, percent, span

_FIRST_FIELDS = "intent", "persona", "difficulty", "customer_steps", "rules"
_MOST_GROUPS = 40
_TASKS_LINKED = 200


def overview(contents: Contents) -> Json:
    summary = contents.summary
    # A task's fields are known only once it has been played.
    played = {task_id: task for task_id, task in summary.tasks.items() if task.tags}
    groups = _groups(played)
    worst_first = sorted(summary.tasks.items(), key=lambda item: item[1].passed - item[1].graded)
    planned = {task_id: task.planned for task_id, task in worst_first}
    # tau2-bench leaves a task out of its scores if every trial was an infrastructure error.
    planned |= {s.task_id: 0 for s in contents.scores.values() if s.task_id not in planned}
    return {
        **headline(contents),
        **listing(contents, groups),
        "causes": list(causes(contents)),
        "curve": _curve(summary),
        "tasks": [{"id": task_id, "planned": trials} for task_id, trials in planned.items()],
        "breakdowns": [_breakdown(played, name) for name in groups if summary.graded],
        "doubts": list(_doubts(contents)),
        "tables": list(tables(summary)),
        "unfinished": "not_run" in summary.ungraded_causes,
        "footer": f"duetbench {version('duetbench')}",
    }


def _groups(tasks: Mapping[str, TaskResult]) -> Groups:
    """A field that all tasks share, or whose values are nearly all different, says nothing."""
    tags = {task_id: task.tags for task_id, task in tasks.items()}
    names = dict.fromkeys(name for own in tags.values() for name in own if name != "task")
    groups: dict[str, dict[str, list[str]]] = {}
    for name in dict.fromkeys([*(name for name in _FIRST_FIELDS if name in names), *names]):
        values = grouped(tags, name)
        telling = 1 < len(values) <= min(_MOST_GROUPS, sum(map(len, values.values())) / 2)
        if telling and values not in groups.values():
            groups[name] = values
    return groups


def _curve(summary: Summary) -> Json | None:
    ks = list(summary.headline.pass_hat_k)
    if len(ks) < 2 or not summary.graded:
        return None
    shown = {name: one for name, one in summary.scores.items() if list(one.pass_hat_k) == ks}
    if "reference" in shown and shown.get("recorded") == summary.headline:
        del shown["recorded"]  # One line would hide the other.
    series: list[Json] = [
        {"name": titled(name), "values": list(one.pass_hat_k.values())}
        for name, one in shown.items()
    ]
    series[0]["band"] = list(summary.headline.pass_hat_k_interval.values())
    rows = [
        [
            f"pass^{k}",
            *(
                f"{percent(s.pass_hat_k[k])} ({span(s.pass_hat_k_interval[k])})"
                for s in shown.values()
            ),
            percent(summary.headline.pass_at_k[k]),
        ]
        for k in ks
    ]
    return {
        "description": "; ".join(f"{row[0]} {row[1]}" for row in rows),
        "series": series,
        "table": {"columns": ["", *map(titled, shown), "pass@k"], "rows": rows},
    }


def _breakdown(tasks: Mapping[str, TaskResult], name: str) -> Json:
    rows = [
        {
            "name": value,
            "tasks": counted(scores.tasks, "task"),
            "value": percent(scores.pass_hat_k[1]),
            "share": scores.pass_hat_k[1],
            "interval": scores.pass_hat_k_interval[1],
            "about": f"95% interval: {span(scores.pass_hat_k_interval[1])}",
            "link": {tag_facet(name): value},
        }
        for value, scores in breakdown(tasks, name).items()
    ]
    return {"title": titled(name), "rows": rows}


def _doubts(contents: Contents) -> Iterator[Json]:
    summary = contents.summary
    first_trials = {s.task_id: s.trial for s in reversed(in_order(contents).values())}

    def doubt(tone: str, label: str, text: str, task_ids: Sequence[str]) -> Json:
        if len(task_ids) > _TASKS_LINKED:
            text += f" These are the first {_TASKS_LINKED}."
        tasks = [
            {"id": task_id, "link": {"task": task_id, "trial": first_trials.get(task_id, 0)}}
            for task_id in task_ids[:_TASKS_LINKED]
        ]
        return {"label": badge(tone, label), "text": text, "tasks": tasks}

    if suspect := summary.suspect:
        text = f"{counted(len(suspect), 'task')} failed in every trial. "
        text += "Either the agent always gets such a task wrong, or the task itself is wrong."
        yield doubt("warning", "Suspect", text, suspect)
    errata: defaultdict[str, list[str]] = defaultdict(list)
    for task_id, defect in summary.errata.items():
        errata[defect].append(task_id)
    for defect, task_ids in errata.items():
        yield doubt("note", "Erratum", defect, task_ids)
