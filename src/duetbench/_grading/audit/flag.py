"""One error of the simulated customer."""

from dataclasses import dataclass

from duetbench._grading.verdict import Finding


@dataclass(frozen=True, slots=True)
class AuditFlag:
    """A finding against the customer, with what attribution needs to know of it."""

    kind: str
    step: int
    detail: str
    about: str = ""
    """The tool, reading or value that it concerns, by which attribution ties it to a failure."""
    critical: bool = False
    """Whether it can settle an outcome by itself, and so may have earned the agent a pass."""

    @property
    def finding(self) -> Finding:
        return Finding("customer", self.kind, self.step, self.detail, decides=False)
