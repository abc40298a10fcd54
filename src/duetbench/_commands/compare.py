"""`duet compare`: what differs in set-up, and whether the scores really differ."""

from pathlib import Path
from typing import Literal

from duetbench._core.errors import InputError
from duetbench._results.comparing.comparison import Comparison, across_domains, comparison_of
from duetbench._results.comparing.describing import read_sources
from duetbench._results.comparing.score_source import ScoreSource
from duetbench._tasks.official.release import tau_name


def compare(
    a: str | Path,
    b: str | Path,
    *,
    verdict: Literal["strict", "reference", "overruled"] | None = None,
    k: int = 1,
    domain: str | None = None,
) -> Comparison:
    """A's pass^k less B's. Each is a run folder, τ results or a leaderboard entry.

    `verdict` is by default the first that both have. `domain` picks one from leaderboard entries,
    which are otherwise compared on every domain that both have.
    """
    if k < 1:
        raise InputError(f"--k must be at least 1, not {k}.")
    firsts, seconds = (_in_domain(read_sources(path), domain) for path in (a, b))
    pairs = [(x, y) for x in firsts for y in seconds if x.same_domain(y)]
    if len(pairs) == 1 or len(firsts) == len(seconds) == 1:
        return comparison_of(*(pairs[0] if pairs else (firsts[0], seconds[0])), verdict, k)
    if not pairs or not all(x.domain and y.domain for x, y in pairs):
        raise InputError(
            f"{a} has scores for {_domains(firsts)}, and {b} for {_domains(seconds)}. "
            "Give two that share a domain, or name one with --domain."
        )
    return across_domains({str(x.domain): comparison_of(x, y, verdict, k) for x, y in pairs})


def _in_domain(found: list[ScoreSource], domain: str | None) -> list[ScoreSource]:
    if domain is None:
        return found
    if chosen := [one for one in found if one.domain in (None, tau_name(domain))]:
        return chosen
    raise InputError(f"{found[0].path} has no score for {domain}, only for {_domains(found)}.")


def _domains(found: list[ScoreSource]) -> str:
    return ", ".join(one.domain or "an unknown domain" for one in found)
