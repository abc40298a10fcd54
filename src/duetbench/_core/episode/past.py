"""What a conduct rule can know of the conversation so far."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from duetbench._core.episode.events import Event, Message, Result, spoken
from duetbench._core.text import visible


@dataclass(frozen=True, slots=True)
class Past:
    events: Sequence[Event]

    def calls(self, *tools: str | Callable[..., Any]) -> list[Result]:
        """The calls that succeeded, of these tools or of all, oldest first."""
        names = {tool if isinstance(tool, str) else tool.__name__ for tool in tools}
        done = [event for event in self.events if isinstance(event, Result) and not event.error]
        return [result for result in done if result.call.name in names] if names else done

    @property
    def said(self) -> list[str]:
        """What the agent has told the customer."""
        return [visible(text) for _, text in spoken(self.events, "agent")]

    @property
    def heard(self) -> list[str]:
        """What the customer has told the agent."""
        return [visible(text) for _, text in spoken(self.events, "customer")]

    @property
    def alone(self) -> bool:
        """Whether there is no customer to ask, as in no-user mode."""
        return not any(isinstance(e, Message) and e.side == "customer" for e in self.events)
