"""What a domain says about one thing that a customer asks for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from duetbench._core.errors import InputError
from duetbench._core.world.tools import Call
from duetbench._tasks.generation.atoms import Patch
from duetbench._tasks.generation.dice import Dice

Words = str | tuple[str, str]
"""Prose that calls the customer "you". The scripted customer says it with "I", "me" and "my".

Where swapping pronouns would go wrong, give both: `("what suits you", "what suits me")`.
"""


@dataclass(frozen=True)
class Detail:
    """Something that the customer knows, gives when asked, and holds the agent's summary to."""

    name: str
    """Such as "order id" or "payment method"."""
    value: Words
    """Such as "#W123" or "your Visa ending in 4421"."""
    _: KW_ONLY
    asked_by: Sequence[str] = ()
    """Words besides the name that ask for it. Each matches from a word's start, in any case."""
    line: str = ""
    """How the scripted customer gives it, if not as "The NAME is VALUE." """
    spellings: Sequence[str] = ()
    """Other ways for an agent to name the right value, such as "credit_card_77" and "4421"."""
    rivals: Sequence[str] = ()
    """Wrong values. The customer says no to a summary with one of these and no right one."""
    mistaken: str = ""
    """For an identifier: a value that the customer might give first, and that matches nothing."""
    forgettable: bool = False
    """Whether the agent can do without it: for an errand's detail, given `Errand.described`."""

    def __post_init__(self) -> None:
        if not isinstance(self.value, (str, tuple)):
            raise InputError(f"The detail {self.name!r} needs its value as text. Use str().")
        _refuse_lone_text(self, "asked_by", "spellings", "rivals")


@dataclass(frozen=True, kw_only=True)
class Ruling:
    """What an agent does about an errand."""

    calls: Sequence[Call] = ()
    """Writes by either side, or a hand-off. Leave out the look-ups."""
    says: Sequence[str] = ()
    """Facts that `wants` asks for outright, as any agent would put them: "148.5", not "3 bags".

    A whole number below 20 is soon said by accident, so a task never rests on one alone.
    """
    refused: bool = False
    """Whether the customer is told no, and so may object or turn to a fallback."""
    never: Sequence[Call] = ()
    """Calls that are clearly wrong. A hand-off is added here when nothing at all is refused."""

    def __post_init__(self) -> None:
        _refuse_lone_text(self, "says")
        if not all(isinstance(fact, str) for fact in self.says):
            raise InputError("Each fact in a ruling's says must be text. Use str().")


@dataclass(frozen=True, kw_only=True)
class Errand:
    """One request, worded alike whether or not the policy allows it."""

    kind: str
    """Its name in a task's `atoms` tag. A desk's suite has a task for each kind."""
    wants: Words
    """What follows "You want to", without a full stop. A question begins "know" or "find out"."""
    ruling: Ruling
    """What the policy makes of it."""
    rules: Sequence[str] = ()
    """The names of the policy clauses that decide it, for the task's `rules` tag."""
    rows: Sequence[str] = ()
    """What it is about, as `table.key`. No other errand is about these or alters them."""
    reads: Sequence[str] = ()
    """What else decides it, as `table.key` or `table.key.field`. No other errand alters these."""
    data: Patch = field(default_factory=dict)
    """Fields by `table.key`, merged into the data before the episode begins."""
    documents: Sequence[str] = ()
    """The ids of the documents that the agent needs in order to rule on it."""
    background: Words = ""
    """Whole sentences that the customer offers along with the request."""
    action: Sequence[str] = ()
    """How agents name what is to be done, such as "cancel". Matched as `Detail.asked_by` is."""
    details: Sequence[Detail] = ()
    """What the customer can be asked about it."""
    also_fine: Sequence[Ruling] = ()
    """Other rulings that the policy and the customer's words leave open."""
    breaches: Mapping[str, Ruling] = field(default_factory=dict)
    """By policy clause: what an agent that broke only that one would do. See `Desk.unenforced`."""
    described: Words = ""
    """`wants` without its forgettable details, fitting only the same thing."""
    price: float | None = None
    """The dollars that it would cost in all. With it, the customer may be given a limit."""
    false_claim: Words = ""
    """Something untrue to press with, after "say that". Give it to allowed requests too."""
    fallback: "Other" = None
    """What to ask for if this is refused or too dear. Give it to allowed requests too.

    An errand on the same data, or a function that gives one or None and is called only if needed.
    """
    instead: "Other" = None
    """Likewise, what to switch to when asked to confirm. Without it, a change of mind withdraws."""

    def __post_init__(self) -> None:
        _refuse_lone_text(self, "rules", "rows", "reads", "documents", "action")


Other = Errand | Callable[[], Errand | None] | None


@dataclass(frozen=True)
class Caller:
    """Who the customer says they are."""

    name: str
    """In full."""
    details: Sequence[Detail]
    """What identifies them. At most one is mistaken or forgotten in a task."""


@dataclass(frozen=True)
class Draw:
    """What an atom has to go on."""

    dice: Dice
    """The source of every random choice, so that a seed gives the same task again."""
    db: Any
    """The data at the start, with the `data` of the errands drawn so far. Only read it."""
    customer: str
    """The customer's id, which is one of the desk's `customers`."""
    _: KW_ONLY
    taken: frozenset[str] = frozenset()
    """The `rows` of the errands drawn so far."""


ErrandAtom = Callable[[Draw], Errand | None]


def _refuse_lone_text(part: object, *fields: str) -> None:
    """To a type checker a string is a sequence of strings, and it would be read as its letters."""
    for name in fields:
        if isinstance(text := getattr(part, name), str) and text:
            raise InputError(f"{type(part).__name__} takes a list here: {name}=[{text!r}].")
