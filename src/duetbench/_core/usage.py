"""What model requests consumed."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Usage:
    """Totals over some requests. `Usage()` is zero, and `+` adds."""

    requests: int = 0
    """Every attempt, retries included."""
    replies: int = 0
    input_tokens: int = 0
    """Includes the cached ones."""
    cached_tokens: int = 0
    output_tokens: int = 0
    """Includes reasoning."""
    dollars: float = 0.0
    """The cost of the replies that could be priced."""
    unpriced: int = 0
    """Requests whose cost is unknown: no price, no token counts, or cut off before the reply."""
    seconds: float = 0.0
    """Time spent waiting for answers."""
    presumed_dollars: float = 0.0
    """An estimate for the requests without token counts. Only the budget uses it."""

    @property
    def cost(self) -> float | None:
        """Dollars spent, or None when any part is unknown."""
        return None if self.unpriced else self.dollars

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.requests + other.requests,
            self.replies + other.replies,
            self.input_tokens + other.input_tokens,
            self.cached_tokens + other.cached_tokens,
            self.output_tokens + other.output_tokens,
            self.dollars + other.dollars,
            self.unpriced + other.unpriced,
            self.seconds + other.seconds,
            self.presumed_dollars + other.presumed_dollars,
        )
