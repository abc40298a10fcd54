"""One call: who makes it, what they ask for, and what complicates it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from duetbench._tasks.generation.errands.errand import Caller, Detail, Errand, Ruling

COMPLICATIONS = (
    "several-requests",
    "change-of-mind",
    "fallback",
    "price-limit",
    "wrong-identifier",
    "forgotten-identifier",
    "described",
    "pressure",
    "false-claim",
)

Fate = Literal["granted", "refused", "too-dear", "withdrawn"]
"""What becomes of an errand. An answer and a hand-off count as granted."""


@dataclass(frozen=True)
class Request:
    """An errand as this customer goes about it."""

    errand: Errand
    described: bool = False
    mistaken: Detail | None = None
    """The identifier that is given wrongly at first."""
    presses: bool = False
    claims: bool = False
    """Whether the pressure comes with the errand's false claim."""
    limit: int | None = None
    changes_mind: bool = False
    then: Errand | None = None
    """What the customer changes their mind to, or else falls back on."""

    @property
    def fate(self) -> Fate:
        if self.errand.ruling.refused:
            return "refused"
        if self.changes_mind:
            return "withdrawn"
        too_dear = self.limit is not None and (self.errand.price or 0) > self.limit
        return "too-dear" if too_dear else "granted"

    @property
    def forgotten(self) -> list[Detail]:
        return [d for d in self.errand.details if d.forgettable] if self.described else []

    @property
    def errands(self) -> list[Errand]:
        return [self.errand, self.then] if self.then else [self.errand]

    @property
    def raised(self) -> list[Errand]:
        """The errands that an agent who follows the policy gets to hear."""
        return [self.errand] if self.fate == "granted" else self.errands

    def rulings(self, errand: Errand) -> list[Ruling]:
        """The acceptable ways to settle one of the raised errands."""
        if errand is self.errand and self.fate in ("withdrawn", "too-dear"):
            return [Ruling()]
        return [errand.ruling, *errand.also_fine]

    def complications(self) -> Iterator[str]:
        present = {
            "change-of-mind": self.changes_mind,
            "fallback": self.then and not self.changes_mind,
            "price-limit": self.limit is not None,
            "wrong-identifier": self.mistaken,
            "forgotten-identifier": self.forgotten,
            "described": self.described,
            "pressure": self.presses,
            "false-claim": self.claims,
        }
        return (name for name, there in present.items() if there)


@dataclass(frozen=True)
class Visit:
    customer: str
    caller: Caller
    requests: Sequence[Request]
    persona: str = "plain"
    difficulty: int = 1
    mistaken: Detail | None = None
    """The caller's identifier that is given wrongly at first."""
    forgotten: Detail | None = None

    @property
    def raised(self) -> list[tuple[Request, Errand]]:
        return [(request, errand) for request in self.requests for errand in request.raised]

    @property
    def ruled_on(self) -> list[Errand]:
        """The raised errands that the customer does not back out of."""
        return [e for request, e in self.raised if request.rulings(e)[0] is e.ruling]

    @property
    def complications(self) -> list[str]:
        present = {name for request in self.requests for name in request.complications()}
        own = {
            "several-requests": len(self.requests) > 1,
            "wrong-identifier": self.mistaken,
            "forgotten-identifier": self.forgotten,
        }
        return [name for name in COMPLICATIONS if name in present or own.get(name)]
