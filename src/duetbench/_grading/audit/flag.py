"""One error of the simulated customer."""

from dataclasses import dataclass

from duetbench._grading.verdict import Finding


@dataclass(frozen=True, slots=True)
class AuditFlag:
    """An error of the customer's, with what `causes/` needs to link it to a failure."""

    kind: str
    step: int
    detail: str
    about: str = ""
    """The tool, the label on a screen or the value that the error is about."""
    critical: bool = False
    """Whether it could decide the outcome by itself, even in the agent's favour."""

    @property
    def finding(self) -> Finding:
        return Finding("customer", self.kind, self.step, self.detail, decides=False)
