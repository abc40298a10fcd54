"""Messages and tools in the JSON of Chat Completions."""

from typing import Any

from duetbench._core.text import split_thinking
from duetbench._players.models.chat import ChatMessage, ToolOffer
from duetbench._players.models.repair import sendable_arguments

Json = dict[str, Any]


def write_tool(tool: ToolOffer) -> Json:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


def write_message(message: ChatMessage) -> Json:
    written: Json = {"role": message.role, "content": message.text}
    if message.answers:
        written["tool_call_id"] = message.answers.id
    if message.calls:
        written["content"] = message.text or None
        written["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": sendable_arguments(call.arguments)},
            }
            for call in message.calls
        ]
    if isinstance(message.native, dict):
        _add_reasoning(written, message.text, message.native)
    return written


def _add_reasoning(written: Json, text: str, native: Json) -> None:
    """`native` can also be a Python player's own notes, which are left out."""
    if isinstance(fields := native.get("fields"), dict):
        written.update(fields)
    if isinstance(signatures := native.get("signatures"), list):
        for call, signature in zip(written.get("tool_calls", ()), signatures, strict=False):
            call.update(signature)
    if (content := native.get("content")) and isinstance(content, str | list):
        said, thinking = split_content(content)
        # The reply's text may have been withheld, and the model must not believe that it was said.
        written["content"] = content if said == text else thinking + text


def split_content(content: Any) -> tuple[str, str]:
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    return split_thinking(content)
