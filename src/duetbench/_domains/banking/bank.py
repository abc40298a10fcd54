"""The domain object, with two quirks of the reference that affect every tool call."""

from duetbench import Call, Domain, ToolError
from duetbench._domains.banking.rows import BankDb
from duetbench._domains.quirks import Quirk
from duetbench.kit import Tool


class BareValue(ToolError):
    """Arguments that are not a JSON object. The reference crashes, which counts as an error."""

    def __init__(self) -> None:
        super().__init__(
            "The arguments must be a JSON object, and not null, a number, true or false."
        )


class _Bank(Domain):
    def reachable(self, name: str) -> Tool | None:
        if name in self.hidden and Quirk.CALLED_BY_NAME in self.quirks:
            return self.hidden[name]
        return super().reachable(name)

    def is_error(self, tool: Tool, call: Call, refusal: ToolError) -> bool:
        """The reference marks only a call that does not get as far as the tool's own checks."""
        if Quirk.REFUSALS_UNFLAGGED not in self.quirks or isinstance(refusal, BareValue):
            return True
        if call.name in self.hidden:  # Their parameters' types hold checks of their own.
            return not tool.fits(call.arguments)
        try:
            tool.typed(call.arguments)
        except ToolError:
            return True
        return False


banking = _Bank("banking", db=BankDb, today="2025-11-14 03:40:00")
