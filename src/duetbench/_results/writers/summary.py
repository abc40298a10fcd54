"""A run's summary for the terminal."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from duetbench._grading.kinds import title
from duetbench._results.scores.measures import MeasureTotal, Rate
from duetbench._results.scores.summary import ConductSummary, Summary
from duetbench._results.scores.tally import Scores
from duetbench._results.writers.gate import gate_lines
from duetbench._results.writers.text import (
    counted,
    dollars,
    grid,
    number,
    percent,
    plain,
    spaced,
    span,
)

LABELS = {
    "oracle agent": "it follows each task's solution, so this tests the tasks and no agent.",
    "oracle-plan": "the agent was told the solution.",
    "no-user": "the agent had a ticket and both sides' tools, and no customer.",
    "partial": "not every task of the split was played in full.",
}
_NAMED = 5


def render(summary: Summary) -> RenderableType:
    blocks: list[RenderableType] = [heading(summary), _scores(summary)]
    if summary.ungraded and "recorded" not in summary.scores:
        blocks.append(_ungraded(summary))
    if beside := list(_beside_scores(summary)):
        blocks.append(Group(*map(plain, beside)))
    blocks += [_breakdown(tag, verdicts) for tag, verdicts in summary.by.items()]
    if summary.failures:
        blocks.append(_failures(summary))
    if summary.suspect:
        blocks.append(plain(suspect_line(summary.suspect, "every trial"), "yellow"))
    if summary.conduct:
        blocks.append(_conduct(summary.conduct))
    if summary.measures:
        blocks.append(_measures(summary.measures))
    if summary.usage:
        blocks.append(_usage(summary))
    if notes := list(_notes(summary)):
        blocks.append(Group(*(plain(note, "yellow") for note in notes)))
    if summary.gate:
        blocks.append(gate_block(summary))
    return spaced(blocks)


def gate_block(summary: Summary) -> RenderableType:
    assert summary.gate, "only a run with requirements has a gate"
    style = {"met": "green", "not met": "red", "undecided": "yellow"}[summary.gate.status]
    first, *rest = gate_lines(summary)
    lines = (Padding.indent(plain(s.lstrip(" ")), len(s) - len(s.lstrip(" "))) for s in rest)
    return Group(plain(first, f"bold {style}"), *lines)


def heading(summary: Summary, modes: int = 1) -> RenderableType:
    """With several `modes`, the summary is the default mode's and stands for them all."""
    setup = summary.setup
    suite = setup.get("suite") and f"{setup['suite']} suite"
    if has_own_tasks(setup):
        suite = "its own tasks"
    if setup.get("release"):
        suite = f"{suite} ({setup['release']})"
    what = [setup.get("domain"), suite, setup.get("split") and f"split {setup['split']}"]
    if setup.get("policy_variant") is not None:
        what.append(f"policy variant {setup['policy_variant']}")
    what.append(f"{setup['mode']} mode" if modes == 1 else f"{modes} modes")
    for name in "retrieval", "voice":
        if value := setup.get(name):
            what.append(f"{name} {value.get('name') if isinstance(value, Mapping) else value}")
    roles = [_role(role, setup[role]) for role in ("agent", "customer", "judge") if setup.get(role)]
    count = counted(summary.headline.tasks, "task")
    if modes == 1:
        count = f"{summary.graded} of {summary.planned} graded, on {count}"
    return Group(
        plain(", ".join(filter(None, what)), "bold"),
        *(plain(f"{label.upper()}: {LABELS[label]}", "bold yellow") for label in summary.labels),
        *(plain(role) for role in roles),
        plain(count, "bold red" if summary.ungraded else ""),
    )


def has_own_tasks(setup: Mapping[str, Any]) -> bool:
    """Whether the run is of a user's domain, on the tasks in its folder."""
    return "code" in setup.get("hashes", ()) and setup["suite"] == "builtin"


def _role(role: str, player: Any) -> str:
    if not isinstance(player, Mapping):
        return f"{role}: {player}"
    label = " (a rule-based baseline, not a model)" if player["kind"] == "baseline" else ""
    return f"{role}: {player['name']}{label}"


def _scores(summary: Summary) -> RenderableType:
    if not summary.headline.pass_hat_k:
        return Text("There is nothing to score.")
    table, roomy = grid(""), len(summary.scores) < 3
    with_interval = [verdict for verdict in summary.scores if roomy or verdict != "overruled"]
    for verdict in summary.scores:
        table.add_column(verdict, justify="right")
        if verdict in with_interval:
            table.add_column("95% interval", justify="right", style="dim", header_style="dim")
    if roomy:
        table.add_column(f"{next(iter(summary.scores))} pass@k", justify="right")
    ks = list(summary.headline.pass_hat_k)
    for k in ks if len(ks) <= 8 else [k for k in ks if k.bit_count() == 1 or k == ks[-1]]:
        cells: list[RenderableType] = [f"pass^{k}"]
        for verdict, scores in summary.scores.items():
            style = "bold" if scores is summary.headline else ""
            cells.append(Text(_figure(scores, k, summary), style))
            if verdict in with_interval:
                cells.append(_interval(scores, k))
        table.add_row(*cells, *[percent(summary.headline.pass_at_k[k])] * roomy)
    return table


def _figure(scores: Scores, k: int, summary: Summary) -> str:
    # τ results are published as fractions with three places.
    value = scores.pass_hat_k[k]
    return f"{value:.3f}" if "recorded" in summary.scores else percent(value)


def _interval(scores: Scores, k: int) -> str:
    return span(scores.pass_hat_k_interval[k])


def _ungraded(summary: Summary) -> RenderableType:
    scores = summary.headline
    lines = [f"{summary.ungraded} ungraded, and counted above as failures."]
    if scores.pass_hat_k_upper:
        lines.append(
            f"Were they all passes, pass^1 would be {percent(scores.pass_hat_k_upper[1])}."
        )
    if scores.graded_only is not None:
        lines.append(f"With errors excluded, {percent(scores.graded_only)} of the rest passed.")
    return Group(Text(" ".join(lines), "red"), _kinds("Ungraded", summary.ungraded_causes, summary))


def _kinds(heading: str, counts: Mapping[str, int], summary: Summary) -> Table:
    table = grid(heading, "")
    table.add_column("For example", overflow="fold")
    for kind, count in counts.items():
        example = ""
        if (score := summary.examples.get(kind)) and score.findings:
            finding = score.findings[0]
            step = finding.place and f", {finding.place}"
            example = f"{score.task_id}, trial {score.trial}{step}: {finding.detail}"
        table.add_row(plain(title(kind)), str(count), plain(example, "dim", 400))
    return table


def _beside_scores(summary: Summary) -> Iterator[str]:
    if summary.overrules:
        yield (
            f"A person overruled {counted(summary.overrules, 'verdict')}. Only the column "
            "`overruled` shows that."
        )
    if audit := summary.customer_audit:
        yield (
            f"Customer errors, in {counted(audit.audited, 'episode')}: {_rate(audit.errors)}. "
            f"Critical: {_rate(audit.critical)}."
        )
    if (took := summary.latency) and took.median >= 0.1:
        yield (
            f"Seconds an episode: median {took.median:.1f}, 95th percentile {took.p95:.1f}, "
            f"longest {took.longest:.1f}."
        )


def _rate(rate: Rate) -> str:
    return f"{percent(rate.rate)} ({span(rate.interval)})"


def _failures(summary: Summary) -> RenderableType:
    parties = summary.failures_by_party
    shares = "; ".join(
        f"{party} {sum(kinds.values())}"
        + f" ({', '.join(title(kind).lower() for kind in kinds)})" * (party != "agent")
        for party, kinds in parties.items()
    )
    line = plain(f"Whose fault: {shares}.")
    return Group(_kinds("Strict failures", summary.failures, summary), line)


def suspect_line(task_ids: Sequence[str], where: str) -> str:
    more = f" and {len(task_ids) - _NAMED} more" * (len(task_ids) > _NAMED)
    return (
        f"Suspect, having failed in {where}: {', '.join(task_ids[:_NAMED])}{more}. "
        "Read one of each before blaming the agent."
    )


def _measures(measures: Mapping[str, MeasureTotal]) -> Table:
    table = grid("Measure", "mean", "total", "out of")
    for name, one in measures.items():
        ratio = "-" if one.ratio is None else number(one.ratio)
        table.add_row(plain(name.replace("_", " ")), ratio, number(one.total), number(one.count))
    return table


def _breakdown(tag: str, verdicts: Mapping[str, Mapping[str, Scores]]) -> Table:
    verdict, groups = next(iter(verdicts.items()))
    k = min((max(scores.pass_hat_k) for scores in groups.values()), default=1)
    further = [k] if k > 1 else []
    table = grid(tag, "tasks", f"{verdict} pass^1", "95% interval", *(f"pass^{k}" for k in further))
    for value, scores in groups.items():
        first, *rest = (percent(scores.pass_hat_k[k]) for k in (1, *further))
        table.add_row(plain(value), str(scores.tasks), first, _interval(scores, 1), *rest)
    return table


def _conduct(conduct: ConductSummary) -> RenderableType:
    table = grid("Rule broken", "episodes")
    for rule, count in conduct.broken.items():
        table.add_row(plain(rule), str(count))
    line = Text(f"Conduct: {conduct.clean} of {conduct.checked} episodes kept every rule.")
    return Group(line, table) if conduct.broken else line


def _usage(summary: Summary) -> Table:
    table = grid("", "requests", "tokens in", "cached", "tokens out", "cost", "s a reply")
    for role, used in summary.usage.items():
        counts = used.requests, used.input_tokens, used.cached_tokens, used.output_tokens
        wait = f"{used.seconds / used.replies:.2f}" if used.replies and used.seconds else "-"
        table.add_row(plain(role), *(f"{n:,}" for n in counts), dollars(used), wait)
    return table


def _notes(summary: Summary) -> Iterator[str]:
    yield from summary.notes
    if summary.notices:
        seen = ", ".join(f"{kind.replace('_', ' ')} in {n}" for kind, n in summary.notices.items())
        yield f"Noted in episodes, without deciding a verdict: {seen}."
    for defect in dict.fromkeys(summary.errata.values()):
        ids = [task_id for task_id, text in summary.errata.items() if text == defect]
        named = ", ".join(ids)
        noun = "" if named.startswith("task") else f"task{'s' * (len(ids) > 1)} "
        yield f"Erratum for {f'{len(ids)} tasks' if len(named) > 40 else noun + named}: {defect}"
