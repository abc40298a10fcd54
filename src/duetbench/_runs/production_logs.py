"""`duet grade` on production logs, which have no task: only conduct can be checked."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from duetbench._core.episode.events import Event, Result
from duetbench._core.errors import InputError
from duetbench._core.world.domain import Domain, ToolCrash
from duetbench._grading.conduct import BROKEN, UNCHECKED, conduct
from duetbench._grading.trace import replay
from duetbench._grading.verdict import Finding, Verdict
from duetbench._results.scores.graded_episode import GradedEpisode

if TYPE_CHECKING:
    from duetbench._results.chat_logs.conversation import ChatLog


def check_conduct(domain: Domain, logs: "Sequence[ChatLog]") -> Iterator[GradedEpisode]:
    """Each conversation's calls are replayed on the domain's tables, for its rules to look at."""
    if not domain.rules:
        raise InputError(
            f"The {domain.name} domain has no conduct rules to check these logs against."
        )
    return (_checked(domain, log) for log in logs)


def _checked(domain: Domain, log: "ChatLog") -> GradedEpisode:
    found = _findings(domain, log.events)
    if log.doubtful:
        found = _either_way(domain, log, found)
    found = [f if f.step is None else replace(f, step=log.places[f.step]) for f in found]
    found += (_unchecked(index, f"Not read: {what}.") for index, what in log.unread)
    verdict: Verdict = 0 if any(f.kind == BROKEN for f in found) else None if found else 1
    return GradedEpisode(log.id, log.id, 0, None, None, tuple(found), conduct=verdict)


def _findings(domain: Domain, events: Sequence[Event]) -> list[Finding]:
    try:
        # What failed in production must change nothing here either.
        trace = replay(domain, domain.state, events, "default", lambda stored: stored.error)
    except ToolCrash as crash:
        return [_unchecked(None, str(crash))]
    found = list(conduct(domain, trace, events).findings)
    reported = {finding.step for finding in found}
    for call in trace.calls:
        tool = domain.tools.get(name := call.stored.call.name)
        if tool is None:  # A misnamed tool would otherwise slip past every rule that is about it.
            detail = f"The domain has no tool {name!r}, so no rule has seen this call."
            found.append(_unchecked(call.step, detail))
        elif tool.kind == "write" and call.effect.error and not call.stored.error:
            # From here on, the rules see other tables than production had.
            detail = f"{name} went through in the log, but not on these tables. {call.effect.text}"
            found += [] if call.step in reported else [_unchecked(call.step, detail)]
    return found


def _either_way(domain: Domain, log: "ChatLog", if_done: list[Finding]) -> list[Finding]:
    """What holds whether the doubtful calls went through or failed. The rest is unchecked."""
    events = [
        replace(event, error=True) if step in log.doubtful and isinstance(event, Result) else event
        for step, event in enumerate(log.events)
    ]
    if_failed = _findings(domain, events)
    done, failed = ({(f.kind, f.step, f.rule) for f in found} for found in (if_done, if_failed))
    sure = done & failed
    doubt = "The log leaves open whether a call failed, and this depends on it."
    return [
        f if (f.kind, f.step, f.rule) in sure else _unchecked(f.step, f"{doubt} {f.detail}")
        for f in (*if_done, *(f for f in if_failed if (f.kind, f.step, f.rule) not in sure))
    ]


def _unchecked(step: int | None, detail: str) -> Finding:
    return Finding("task", UNCHECKED, step, detail, decides=False)
