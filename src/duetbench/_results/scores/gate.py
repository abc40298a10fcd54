"""Requirements such as `pass^5>=0.9`, and whether a run meets them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, cast

from duetbench._core.errors import InputError
from duetbench._results.scores.passk import interval
from duetbench._results.scores.tally import Basis, Tally, headline_basis

Status = Literal["met", "not met", "undecided"]

_FORM = re.compile(
    r"(?:(?P<basis>strict|reference|overruled)\.)?(?:pass(?P<sign>[\^@])(?P<k>[1-9]\d{0,5})|conduct)"
    r"(?P<low>\.low)?(?P<op>>=|>|==?)(?P<least>\d+\.?\d*|\.\d+)(?P<percent>%)?"
)
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Requirement:
    text: str
    least: float
    k: int | None
    """None for the share of episodes with clean conduct."""
    any_of_k: bool = False
    basis: Basis | None = None
    """By default the headline verdict."""
    low_end: bool = False
    """Whether it is the low end of the 95% interval that must reach `least`."""
    exclusive: bool = False
    """Whether `least` must be exceeded."""

    @classmethod
    def parse(cls, text: str) -> "Requirement":
        form = _FORM.fullmatch(compact := "".join(text.lower().split()))
        if form is None or (form["basis"] and not form["k"]):
            raise InputError(
                f"Cannot read the requirement {text!r}. Write it like 'pass^5>=0.9', "
                "'pass@2>=95%', 'pass^1.low>=0.8' or 'conduct>=1', in quotes."
            )
        least = float(form["least"]) / (100 if form["percent"] else 1)
        if least > 1 or (form["op"] == ">" and least == 1):
            raise InputError(f"No run can meet {text!r}: scores go up to 1, or 100%.")
        if form["op"] in ("=", "==") and least < 1:
            raise InputError(f"Write {text!r} with >=, so that a better score passes too.")
        basis = cast(Basis | None, form["basis"])
        k = int(form["k"]) if form["k"] else None
        return cls(
            compact, least, k, form["sign"] == "@", basis, bool(form["low"]), form["op"] == ">"
        )

    def check_fits(self, *, trials: int, official: bool, has_rules: bool) -> None:
        if self.k and self.k > trials:
            raise InputError(f"{self.text} needs at least {self.k} trials a task, not {trials}.")
        if self.basis == "reference" and not official:
            raise InputError(f"{self.text} needs the official suite, which alone has that verdict.")
        if self.k is None and not has_rules:
            raise InputError(f"{self.text} needs conduct rules, and this domain has none.")

    def assess(self, tally: Tally, official: bool) -> "RequirementResult":
        """Undecided if it is met when ungraded trials count as passes, but not as failures."""
        basis: Basis = self.basis or headline_basis(official)
        judged: Basis | Literal["conduct"] = basis if self.k else "conduct"
        worst, best = (
            tally.per_task(judged, self.k or 1, self.any_of_k, hopeful) for hopeful in (False, True)
        )
        value, ceiling = (
            interval(shares)[0] if self.low_end else sum(shares) / len(shares)
            for shares in (worst, best)
        )
        status: Status = "not met"
        if self._reaches(ceiling):
            status = "met" if self._reaches(value) else "undecided"
        return RequirementResult(self.text, status, value, ceiling, interval(worst), judged)

    def _reaches(self, value: float) -> bool:
        if self.exclusive:
            return value > self.least + _ROUNDING
        return value >= self.least - _ROUNDING


def requirements(texts: str | Sequence[str]) -> list[Requirement]:
    return [Requirement.parse(text) for text in ([texts] if isinstance(texts, str) else texts)]


@dataclass(frozen=True)
class RequirementResult:
    """One requirement, and the `value` that the run reached."""

    requirement: str
    status: Status
    value: float
    ceiling: float
    """The value if everything that is not graded had passed."""
    interval: tuple[float, float]
    verdict: str
    """Which one it was held to: strict, reference, overruled or conduct."""


@dataclass(frozen=True)
class Gate:
    """Whether a run meets its requirements. `undecided` depends on the ungraded episodes."""

    status: Status
    requirements: tuple[RequirementResult, ...]
    evidence: str
    """What so many episodes can and cannot show."""


def gate_of(requirements: Sequence[Requirement], tally: Tally, official: bool) -> Gate:
    assessed = tuple(requirement.assess(tally, official) for requirement in requirements)
    statuses = {one.status for one in assessed}
    status: Status = "undecided" if "undecided" in statuses else "met"
    return Gate(
        "not met" if "not met" in statuses else status, assessed, _evidence(tally, official)
    )


def _evidence(tally: Tally, official: bool) -> str:
    basis: Basis = headline_basis(official)
    shares = tally.per_task(basis, 1)
    count, failed = tally.graded, tally.graded - tally.passed[basis]
    if not count:
        return "No episode was graded, so there is no evidence either way."
    tasks = "1 task" if len(shares) == 1 else f"{len(shares)} tasks"
    seen = f"{failed} of {count} episodes on {tasks} failed."
    if failed == count:  # Both bounds would be 100%.
        return seen
    return (
        f"{seen} With 95% confidence, the failure rate on these tasks is under "
        f"{_most_failures(failed, count):.1%}, and on other tasks like them under "
        f"{1 - interval(shares)[0]:.1%}. To be surer about these tasks, add trials. To be surer "
        "about others, add tasks."
    )


def _most_failures(failed: int, count: int) -> float:
    """A 95% upper bound on the failure rate: exact if none failed, and otherwise Wilson's."""
    if not failed:
        return float(1 - 0.05 ** (1 / count))
    return interval([1.0] * failed + [0.0] * (count - failed))[1]
