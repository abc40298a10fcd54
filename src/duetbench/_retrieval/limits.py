"""What one `grep` call or shell command may use."""

SECONDS = 2
"""Of CPU time, so that a busy machine does not change what an agent gets."""
TOO_SLOW = "This took too long and was stopped. Try something simpler."
_USUAL_CHARACTERS = 1_000_000


class OverLimit(Exception):
    """The message says which limit, and is for the agent."""


def scale(characters: int) -> float:
    """What the limits are multiplied by, for documents with that many characters in all."""
    return max(1, characters / _USUAL_CHARACTERS)
