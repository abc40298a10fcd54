"""A visit is the plan of one conversation: who comes, what they ask for, and complications."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from duetbench._tasks.generation.errands.errand import Caller, Detail, Errand, Ruling

Fate = Literal["granted", "refused", "too-dear", "withdrawn"]
"""What becomes of an errand. An answer and a hand-off count as granted."""


@dataclass(frozen=True)
class Request:
    """An errand with the complications that were drawn for it."""

    errand: Errand
    described: bool = False
    mistaken: Detail | None = None
    """The identifier that is given wrongly at first."""
    presses: bool = False
    """Whether the customer objects once to a refusal."""
    claims: bool = False
    """Whether the customer, in objecting to a refusal, makes the errand's false claim."""
    limit: int | None = None
    """The most that the customer will pay, in dollars."""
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
        """The errands that come up if the agent is right. A second choice may never be needed."""
        return [self.errand] if self.fate == "granted" else self.errands

    def rulings(self, errand: Errand) -> list[Ruling]:
        """The acceptable ways to settle one of the raised errands."""
        if errand is self.errand and self.fate in ("withdrawn", "too-dear"):
            return [Ruling()]
        return [errand.ruling, *errand.also_fine]


@dataclass(frozen=True)
class Visit:
    """What one customer will ask for in one conversation. Each task is made from one."""

    customer: str
    caller: Caller
    requests: Sequence[Request]
    persona: str = "plain"
    difficulty: int = 1
    mistaken: Detail | None = None
    """The caller's identifier that is given wrongly at first."""
    forgotten: Detail | None = None

    @cached_property
    def raised(self) -> list[tuple[Request, Errand]]:
        return [(request, errand) for request in self.requests for errand in request.raised]

    @property
    def ruled_on(self) -> list[Errand]:
        """The raised errands that the customer does not back out of."""
        return [e for request, e in self.raised if request.rulings(e)[0] is e.ruling]

    @property
    def complications(self) -> list[str]:
        return [
            name
            for name, applies in COMPLICATIONS.items()
            if any(applies(self, request) for request in self.requests)
        ]


COMPLICATIONS: dict[str, Callable[[Visit, Request], object]] = {
    "several-requests": lambda visit, _: len(visit.requests) > 1,
    "change-of-mind": lambda _, request: request.changes_mind,
    "fallback": lambda _, request: request.then and not request.changes_mind,
    "price-limit": lambda _, request: request.limit is not None,
    "wrong-identifier": lambda visit, request: visit.mistaken or request.mistaken,
    "forgotten-identifier": lambda visit, request: visit.forgotten or request.forgotten,
    "described": lambda _, request: request.described,
    "pressure": lambda _, request: request.presses,
    "false-claim": lambda _, request: request.claims,
}
"""The names in a task's `complications` tag, and when each applies."""
