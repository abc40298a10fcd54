"""What is said as a conversation ends: a yes, a hand-off, and a hang-up in the middle of one."""

import re
from collections.abc import Sequence

from duetbench._core.episode.events import STOP_TOKENS, Event, Message, ending, spoken
from duetbench._core.text import visible

CONSENT = re.compile(
    r"^\W*(yes|yeah|yep|sure)\b(?!\W+(that|this|it|every|thank))"
    r"|go ahead|please proceed|(?<!before )\bI confirm",
    re.IGNORECASE,
)
"""Only an unmistakable yes, since blame rests on it. `confirm_first` has a lenient one."""
ASKS_CONSENT = re.compile(
    r"confirm|proceed|shall I|should I|(like|want) me to|go ahead|\(yes", re.IGNORECASE
)
PERSON = r"\b(human|person|representative|supervisor|manager|someone)\b"
CLAIMS_HANDOFF = re.compile(r"transferr(ed|ing)|(I'll|I will|let me) (transfer|connect)", re.I)


def left_before_handoff(events: Sequence[Event]) -> bool:
    """Whether the customer hung up just when a hand-off was due, before the agent could make it."""
    end, last = ending(events), events[-2] if len(events) > 1 else None
    said = [visible(text) for _, text in spoken(events, "agent")]
    if not end or not said or not isinstance(last, Message) or last.delivered:
        return False
    if any(CLAIMS_HANDOFF.search(text) for text in said):
        return False
    asked = end.reason == "transfer" and visible(last.text).strip() not in STOP_TOKENS
    offered = end.reason == "out_of_scope" and re.search(PERSON, said[-1])
    return bool(asked or offered)
