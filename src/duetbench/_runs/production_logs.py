"""`duet grade` on production logs, which have no task: only conduct can be checked."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from duetbench._core.errors import InputError
from duetbench._core.world.domain import Domain, ToolCrash
from duetbench._grading.conduct import UNCHECKED, conduct
from duetbench._grading.trace import replay
from duetbench._grading.verdict import Finding
from duetbench._results.chat_logs import ChatLog
from duetbench._results.scores.graded_episode import GradedEpisode


def check_conduct(domain: Domain, logs: Sequence[ChatLog]) -> Iterator[GradedEpisode]:
    """Each conversation's calls are replayed on the domain's tables, for its rules to look at."""
    if not domain.rules:
        raise InputError(
            f"The {domain.name} domain has no conduct rules to check these logs against."
        )
    return (_checked(domain, log) for log in logs)


def _checked(domain: Domain, log: ChatLog) -> GradedEpisode:
    try:
        # What failed in production must change nothing here either.
        trace = replay(domain, domain.state, log.events, "default", lambda stored: stored.error)
    except ToolCrash as crash:
        verdict, findings = None, [Finding("task", UNCHECKED, None, str(crash), decides=False)]
    else:
        checked = conduct(domain, trace, log.events)
        verdict, findings = checked.verdict, list(checked.findings)
        for call in trace.calls:
            # A misnamed tool would otherwise slip past every rule that is about it.
            if (name := call.stored.call.name) not in domain.tools:
                detail = f"The domain has no tool {name!r}, so no rule has seen this call."
                findings.append(Finding("task", UNCHECKED, call.step, detail, decides=False))
                verdict = 0 if verdict == 0 else None
    placed = [f if f.step is None else replace(f, step=log.places[f.step]) for f in findings]
    return GradedEpisode(log.id, log.id, 0, None, None, tuple(placed), conduct=verdict)
