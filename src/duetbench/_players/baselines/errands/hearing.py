"""What an agent's message does: asks, proposes, refuses, reports or wraps up.

This knows how agents talk, and nothing of what the customer wants.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from duetbench._players.baselines.customer import cues_in
from duetbench._players.baselines.sentences import sentences

_IN_FULL = {"can't": "cannot", "won't": "will not", "n't": " not", "you'd": "you would"}
_CONTRACTION = re.compile("|".join(_IN_FULL))


def _any_of(pattern: str) -> re.Pattern[str]:
    """Alternatives, one or more a line, each matched from the start of a word."""
    return re.compile(rf"\b(?:{'|'.join(line.strip() for line in pattern.strip().splitlines())})")


_OPEN_DOOR = _any_of(r"""
    anything (?:else|more|further)|else (?:can|may) i|(?:assist|help) you further\?
    (?:other|further|more|additional) (?:questions|concerns|requests|assistance|help)
    feel free|not hesitate|if you (?:need|have|require) any|if you change your mind
    if you need (?:further|more)
""")
_INVITES = _any_of(r"""
    (?:how|what) (?:can|may) i (?:help|assist|do for)|what (?:do )?you need
    what (?:\w+ ){0,2}(?:would you|you would) like to (?:do|make)
""")
_PROPOSES = _any_of(r"""
    would you (?:still |also )?(?:like|prefer|be (?:willing|interested))|(?:shall|should) (?:i|we)\b
    do you (?:still |also )?(?:want|wish|agree|accept|confirm|approve|consent|authori[sz]e)
    (?:may|can) (?:i|we) (?:proceed|go ahead)|are you (?:ok|happy|willing|ready|sure)
    (?:is|are) (?:that|this|these|everything|all|the above) (?:\w+ ){0,2}(?:ok|correct|right|fine)
    is (?:that|this) (?:acceptable|what you|the (?:\w+ ){1,2}you)|(?:sounds?|looks?) \w+\?
    does (?:that|this) (?:sound|look|work)|are you comfortable
    (?:confirm|know):? (?:\w+ ){0,3}(?:if|that|whether) you (?:\w+ ){0,2}(?:like|want|wish|agree)
    confirm you (?:would )?(?:like|want|wish)|(?:please|you) confirm\W*$|just to confirm.*\?
    (?<!to )confirm (?:to|and i|so (?:i|that|we)|with|by|before|if (?:this|these|everything|all))
    (?<!to )confirm (?:that )?(?:this|these|the (?:above|following|details|cancel|change|exchange))
    (?<!to )confirm (?:that )?(?:everything|all|the (?:return|booking|update|modification))
    yes\W? ?(?:/|or) ?\W?no|(?:reply|respond|say|type|answer|confirm)\w* (?:with )?(?:an? )?\W?yes
    (?:need|have|get|await) your (?:\w+ )?(?:confirmation|approval|go-ahead)|(?:proceed|go ahead)\?
    if you would like,? (?:i|we) can|(?:i|we) can .* if you would (?:like|prefer)
    if you (?:would like|want|wish) (?:me )?to proceed.*(?:confirm|let me know)
""")
_WH_QUESTION = re.compile(
    r"(?:^|[,:] |\b(?:and|know|confirm|me|specify) )(?:which|what|how|where|when|why|who)\b"
    r"(?! (?:will|would|is|means|includes|has|costs?) (?!you|your|the))"
)
_ASKS = _any_of(r"""
    (?:please|kindly|you|also|to) (?:\w+ )?(?:provide|share|give me|tell me|specify|send me|supply)
    (?:please|kindly|you|also,?) (?:\w+ )?(?:confirm|verify|double-check|check|state|select|choose)
    let me know (?:your|the|wh|how)|(?:i|we)(?:'ll| will| would|'d)? (?:\w+ ){0,2}(?:need|require)\b
    may i (?:have|ask|get)|^(?:provide|share|tell|confirm|specify|enter)\b
""")
_TELLS = re.compile(r"need to (?:inform|let you|transfer|point|clarify|mention|correct)")
_REFUSES = _any_of(r"""
    can ?not\b|unable to|not (?:be )?able to|not have (?:the|a) (?:abil|auth|option|way)
    (?:not|no longer) (?:currently |be )?(?:eligible|allowed|permitted|possible|an option)
    (?:not|no longer) (?:currently |be )?(?:available|in stock|refundable|covered|entitled)
    not (?:\w+ly |have )?(?:qualify|meet|allow|permit|support|offer|cover|enough|sufficient)
    ineligible|impossible|(?:must|have to) (?:decline|deny|refuse)|out of stock|insufficient
    (?:is|are) (?:\w+ly )?unavailable|(?:against|outside|beyond|past) (?:\w+ ){0,3}(?:policy|window)
    policy (?:\w+ )?(?:prohibits|forbids|prevents)|window (?:\w+ ){0,2}(?:closed|expired|passed)
    no (?:\w+ ){0,2}(?:exceptions?|compensation)\b|no way to|too late|no longer be \w+ed
    not fall (?:under|within)|there (?:is|are) no (?:\S+ ){1,6}available|we do not (?:have|carry)
""")
_ONLY = _any_of(r"""
    (?:can|may) only|only (?:\w+ ){1,4}(?:can|may|are eligible)|only (?:allowed|possible|available)
    (?:provided|offered|available|allowed|possible) only
""")
_REGRETS = _any_of(r"unfortunately|sorry|afraid|apologi|however|regret")
# A warning about what follows from a yes, or a way of asking for something, is no refusal.
_NO_REFUSAL = _any_of(r"""
    ^(?:please )?(?:note|remember|keep in mind)\W.*(?:once|after)|^(?:once|after th|if|otherwise)
    be (?:undone|reversed)|(?:further|more) (?:changes|modifications)|after (?:this|that)
    you will (?:not|no longer) be able|only (?:be \w+ )?once|one time|afterwards?
    without (?:your|first|verif)|until (?:i|you|we)\b|you cannot (?:find|recall|remember|provide)
""")
_NOT_FOUND = _any_of(r"""
    (?:not|cannot|unable to|trouble|failed to) (?:be |seem to |able to )*(?:f[io]u?nd|locat)
    (?:not|cannot|unable to) (?:be |able to )*(?:see (?:an?|any|that)\b|match|exist|recogni|verif)
    no (?:\w+ )?(?:account|user|record|match|order|reservation|such)|invalid|incorrect|typo
    not (?:appear|belong|associated|valid|listed)|double-check|did you mean
""")
_DEEDS = (
    "(?:cancell?ed|updated|changed|modified|processed|submitted|booked|issued|added|exchanged"
    "|returned|swapped|upgraded|downgraded|completed?|initiated|refunded|switched|applied|requested"
    "|placed|removed|replaced|created|made|moved|sent|rebooked|corrected|done|confirmed|successful)"
)
_DONE = _any_of(rf"""
    (?:has|have|'s|'ve) (?:now |all |both )?been (?:\w+ly )?{_DEEDS}\b
    (?:i|we)(?:'ve| have) (?:now |also |just |\w+ly |gone ahead and )*(?!confirmed){_DEEDS}\b
    (?:is|are|was|were) (?:now|successfully) (?:\w+ )?\W?(?:\w+ )?{_DEEDS}\b|successfully {_DEEDS}\b
    (?:is|are|was|'s) (?:all )?(?:complete|done|successful|confirmed|booked)\b(?! (?:in|as|for|on))
    all set\b|^(?:all )?done\b|taken care of|went through|gone through|has been successfully
    ^(?:\w+ ){{1,2}}(?:confirmed|complete|successful|submitted)\W*$
""")
_NOT_DONE = _any_of(r"""
    already|^(?:once|after|if|when|since|because)\b|(?:once|after|if|until) (?:\S+ ){1,4}(?:is|has)
    (?:no|none|nothing|not)\b.*been|identity|authenticat|verif|by the airline|transfer|located
""")
_A_PERSON = _any_of(r"transfer|human|supervisor|colleague|escalat|representative|specialist")
_LOOKS_UP = _any_of(r"""
    (?:me to|i|we) (?:\w+ ){0,3}(?:look|check|search|list|find|locate|pull|review|retrieve|show)\b
    like to see
""")


@dataclass(frozen=True, slots=True)
class Heard:
    """An agent's message. Each `str` field holds its sentences of one kind, in lower case."""

    said: tuple[str, ...]
    question: str
    """What asks to be told something, with any list that belongs to it."""
    proposal: str
    """What asks for a yes."""
    refusal: str
    completion: str
    not_found: bool
    offers_lookup: bool
    offers_person: bool
    """Whether it offers or announces a hand-off that has not happened yet."""
    handed_off: bool
    invites: bool
    """Whether it asks what the customer wants."""
    busy: bool
    wraps_up: bool

    @property
    def text(self) -> str:
        return "\n".join(self.said)


@lru_cache(maxsize=4096)
def hear(message: str) -> Heard:
    said = tuple(_CONTRACTION.sub(lambda short: _IN_FULL[short[0]], s) for s in sentences(message))
    live = [s for s in said if not _is_open_door(s)]
    offers = [s for s in live if _PROPOSES.search(s) and not _WH_QUESTION.search(s)]
    person = [s for s in offers if _A_PERSON.search(s)]
    lookups = [s for s in offers if _LOOKS_UP.search(s) and "proceed with" not in s]
    proposals = [s for s in offers if s not in person and s not in lookups]
    statements = [s for s in said if not s.endswith("?")]
    in_earnest = not proposals or any(map(_REGRETS.search, said))
    cues = cues_in(message)
    return Heard(
        said=said,
        question="\n".join(_questions(live, offers)),
        proposal="\n".join(proposals),
        refusal="\n".join(s for s in statements if _refuses(s, in_earnest)),
        completion="\n".join(s for s in statements if _DONE.search(s) and not _NOT_DONE.search(s)),
        not_found=any(_NOT_FOUND.search(s) for s in said if not s.startswith("if ")),
        offers_lookup=bool(lookups),
        offers_person=bool(person) or "handing off" in cues,
        handed_off="handed off" in cues,
        invites=any(map(_INVITES.search, live)),
        busy="busy" in cues,
        wraps_up="wrapping up" in cues or len(live) < len(said),
    )


def _is_open_door(sentence: str) -> bool:
    """Whether it only offers more help, unlike "Shall I proceed, or is there anything else?"."""
    asks = re.search(r"proceed|confirm|provide|\byes\b", sentence)
    return bool(_OPEN_DOOR.search(sentence)) and not asks


def _refuses(sentence: str, in_earnest: bool) -> bool:
    """ "Can only" refuses only `in_earnest`: with an apology, or with no proposal beside it."""
    if _NO_REFUSAL.search(sentence):
        return False
    rest = _NOT_FOUND.sub("", sentence)
    return bool(_REFUSES.search(rest) or (in_earnest and _ONLY.search(rest)))


def _questions(said: Sequence[str], offers: Sequence[str]) -> Iterator[str]:
    listing = False
    for before, sentence in pairwise(["", *said]):
        if re.search(r"\b(?:provide|share) (?:those|these|that|them|it)\b", sentence):
            yield before
        if sentence in offers:
            # "Please confirm, and tell me the reason" is both.
            also = re.search(r"\b(?:provide|specify|tell me|along with|which)\b.*", sentence)
            yield from [also[0]] if also else []
            listing = sentence.endswith(":") and bool(also)
        elif sentence.endswith("?") or (_ASKS.search(sentence) and not _TELLS.search(sentence)):
            yield sentence
            listing = listing or sentence.endswith(":")
        elif listing and not sentence.startswith(("once ", "after ", "this ")):
            yield sentence
        else:
            listing = False
