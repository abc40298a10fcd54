"""The report's plain tables: measures, cost and latency."""

from collections.abc import Callable, Iterator

from duetbench._core.usage import Usage
from duetbench._results.pages.contents import Json, titled
from duetbench._results.scores.measures import Latency
from duetbench._results.scores.summary import Summary
from duetbench._results.writers.text import dollars, number, percent


def tables(summary: Summary) -> Iterator[Json]:
    if summary.measures:
        about = "Each is pooled over the cases in all episodes."
        yield {"title": "Measures", "about": about, "parts": [_measures(summary)]}
    parts = [_usage(summary)] if summary.usage else []
    if summary.latency:
        parts.append(_latency(summary.latency))
    if parts:
        yield {"title": "Cost and latency", "about": _cost(summary), "parts": parts}


def seconds(value: float) -> str:
    return f"{value * 1000:,.0f} ms" if value < 1 else f"{value:,.1f} s"


def measure(name: str, total: float, count: float) -> tuple[str, str]:
    """Its title and value. One that is not known here is given as a plain ratio."""
    title, written = _MEASURES.get(name, (titled(name), number))
    return title, written(total / count) if count else "none"


def _rate(value: float) -> str:
    """Words can be wrong more often than they were said."""
    return percent(value) if value <= 1 else f"{value:.1%}"


_MEASURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "documents_seen": ("Needed documents seen", _rate),
    "response_rate": ("Caller's turns answered", _rate),
    "response_seconds": ("Wait for an answer", seconds),
    "yield_rate": ("Stopped when interrupted", _rate),
    "yield_seconds": ("Time to stop", seconds),
    "interruptions_per_turn": ("Interruptions per caller's turn", number),
    "selectivity_backchannel": ("Backchannels ignored", _rate),
    "selectivity_tic": ("Coughs and sneezes ignored", _rate),
    "selectivity_aside": ("Asides ignored", _rate),
    "word_error": ("Word errors in hearing the caller", _rate),
    "identifier_accuracy": ("Caller's identifiers heard exactly", _rate),
    "agent_word_error": ("Word errors in hearing the agent", _rate),
    "agent_identifier_accuracy": ("Agent's identifiers heard exactly", _rate),
}


def _measures(summary: Summary) -> Json:
    measures = summary.measures
    names = dict.fromkeys([*(name for name in _MEASURES if name in measures), *measures])
    rows = [
        [*measure(name, measures[name].total, measures[name].count), number(measures[name].count)]
        for name in names
    ]
    return {"columns": ["", "Value", "Cases"], "rows": rows}


def _cost(summary: Summary) -> str:
    if not summary.usage:
        return "No model's usage was recorded."
    total = sum(summary.usage.values(), Usage())
    if total.cost is None:
        least = f" It is at least {dollars(Usage(dollars=total.dollars))}." if total.dollars else ""
        return f"The full cost is unknown, because some requests have no price.{least}"
    each = dollars(Usage(dollars=total.cost / max(summary.graded, 1)))
    return f"{dollars(total)} in all, or {each} for each graded episode."


def _usage(summary: Summary) -> Json:
    rows = []
    for role, used in summary.usage.items():
        counts = used.requests, used.input_tokens, used.cached_tokens, used.output_tokens
        wait = seconds(used.seconds / used.replies) if used.replies and used.seconds else "unknown"
        rows.append([titled(role), dollars(used), *(f"{count:,}" for count in counts), wait])
    columns = ["", "Cost", "Requests", "Tokens in", "Cached", "Tokens out", "Wait for a reply"]
    return {"columns": columns, "rows": rows}


def _latency(took: Latency) -> Json:
    figures = took.median, took.mean, took.p95, took.longest
    return {
        "columns": ["", "Median", "Mean", "95th percentile", "Longest"],
        "rows": [["One episode", *map(seconds, figures)]],
    }
