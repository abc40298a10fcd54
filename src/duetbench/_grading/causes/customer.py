"""Errors of the customer's that explain a failure, whatever was left undone."""

import re

from duetbench._core.episode.events import ending
from duetbench._grading.audit.actions import customer_words
from duetbench._grading.audit.flag import AuditFlag
from duetbench._grading.causes.failed_episode import FailedEpisode
from duetbench._grading.english import speech_acts as acts
from duetbench._grading.english.endings import CONSENT
from duetbench._grading.english.ids import bare, ids_in, shape
from duetbench._grading.english.mentions import asked

_CURT = 10
"""The most words in a farewell that answers nothing."""
_FAREWELL = re.compile(r"bye|(?:to|gotta|must) (?:go|run|leave)|(?:is|'s|be) all|later")
_DECLINES = re.compile(r"\b(?:no|not|never|keep|leave it|forget|give up|fine|then)\b|n't")


def made_up_id(episode: FailedEpisode) -> AuditFlag | None:
    """One that was never put right, and after which the agent found nothing."""
    flags = episode.flagged("invented_fact")
    said = bare(" ".join(now.reply for now in episode.rounds)) if flags else ""
    for flag in flags:
        withheld = [i for i in ids_in(str(episode.customer)) if bare(i) not in said]
        tried = {r.call.name for _, r in episode.calls if r.error and flag.about in r.call.json}
        found = any(
            s > flag.step and not r.error and r.call.name in tried for s, r in episode.calls
        )
        if (tried or shape(flag.about) in map(shape, withheld)) and not found:
            return flag
    return None


def hang_up(episode: FailedEpisode) -> AuditFlag | None:
    """A farewell that cut the agent off."""
    if episode.handoff is not None:
        return None
    flagged = (flag for flag in episode.flagged("early_hang_up") if flag.critical or flag.about)
    return next(flagged, None) or _left_waiting(episode)


def _left_waiting(episode: FailedEpisode) -> AuditFlag | None:
    """Too weak a sign for the audit of a pass, where there may have been nothing left to do."""
    events = episode.assessment.events
    end = ending(events)
    if not end or end.reason != "stop" or len(episode.rounds) < 2:
        return None  # One that leaves as out of scope was asked for what it could not give.
    *earlier, last = episode.rounds
    if "###" in earlier[-1].reply:  # The agent was given a last turn, and a yes would have done.
        last = earlier.pop()
        if CONSENT.search(last.reply) or not _FAREWELL.search(last.flat_reply):
            return None
    if acts.gave_warning(episode.rounds) or any(now.said == last.said for now in earlier):
        return None  # A customer may give up on an agent that gets nowhere.
    waiting = acts.asks_more(last) or asked(customer_words(episode.domain), last.flat_said)
    curt = len(last.flat_reply.split()) <= _CURT and not _DECLINES.search(last.flat_reply)
    if not (waiting and curt) or acts.refusal_stands(last):
        return None
    detail = "The customer hung up while the agent was waiting for an answer."
    return AuditFlag("early_hang_up", last.replied_at or len(events) - 1, detail)
