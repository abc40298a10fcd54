"""Two more tools beside the domain's, with which MCP alone is enough to play an episode."""

from collections.abc import Sequence
from dataclasses import dataclass

from duetbench._core.episode.events import Message, Move
from duetbench._core.world.tools import Call, ToolSpec
from duetbench._runs.serve.protocol import news
from duetbench._runs.serve.relay import ENDED, Relay

READ = ToolSpec(
    "read_briefing",
    "Call this first. It gives your instructions and what has been said so far.",
    {"type": "object", "properties": {}},
)
TALK = ToolSpec(
    "talk_to_customer",
    "Say something to the customer and get their reply. They hear nothing else that you write.",
    {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]},
)


@dataclass(frozen=True)
class Chat:
    relay: Relay

    @property
    def _own(self) -> tuple[ToolSpec, ...]:
        alone = self.relay.view is not None and self.relay.view.mode == "no-user"
        return (READ,) if alone else (READ, TALK)

    @property
    def tools(self) -> Sequence[ToolSpec]:
        return (*self._own, *self.relay.tools)

    async def call(self, call: Call) -> tuple[str, bool]:
        if all(call.name != tool.name for tool in self._own):
            return await self.relay.call(call)
        if call.name == READ.name:
            view = await self.relay.opening()
            said = (e for e in view.events if isinstance(e, Message) and not e.calls)
            return self._told(view.prompt, *(f"{e.side}: {e.text}" for e in said)), False
        text = call.arguments.get("text") if isinstance(call.arguments, dict) else None
        if not isinstance(text, str):
            return f'Error: {TALK.name} takes "text", which is a string.', True
        return self._told(news(await self.relay.play(Move(text))).get("text", "")), False

    def _told(self, *paragraphs: str) -> str:
        return "\n\n".join(filter(None, (*paragraphs, ENDED if self.relay.over else "")))
