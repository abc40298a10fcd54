"""Turns and moves as text, for an A2A agent that reads no metadata.

The agent is asked for actions, `{name, arguments}`, as in AgentBeats. Agents built for that pass
on no other form: they would read it out to the customer.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from duetbench._runs.serve.protocol import Json

_SPEAK = "respond"
_HOW_TO_CALL = (
    'To call a tool, reply with this JSON alone: {"name": "...", "arguments": {...}}. '
    "A list of them calls several. The next message holds what they returned."
)
_HOW_TO_SPEAK = (
    "To speak to the customer, reply with plain text or with "
    f'{{"name": "{_SPEAK}", "arguments": {{"content": "..."}}}}.'
)
_WRAPPED = re.compile(
    r"```(?:json)?(.*?)```|<json>((?:(?!<json>).)*?)</json>", re.DOTALL | re.IGNORECASE
)


class Dialogue:
    """One episode's."""

    def __init__(self) -> None:
        self._tools: set[str] = set()
        self._acted = False

    def write(self, turn: Json) -> str:
        paragraphs = []
        if "prompt" in turn:
            self._tools = {tool["name"] for tool in turn["tools"]}
            tools = [{"type": "function", "function": tool} for tool in turn["tools"]]
            listed = json.dumps(tools, ensure_ascii=False)
            paragraphs = [turn["prompt"], f"Your tools: {listed}", _HOW_TO_CALL]
            if _SPEAK not in self._tools and turn["mode"] != "no-user":
                paragraphs.append(_HOW_TO_SPEAK)
        if results := turn.get("results"):
            # In AgentBeats an action is answered with the tool's own text, which agents parse.
            bare = results[0]["text"] if self._acted and len(results) == 1 else ""
            paragraphs.append(bare or json.dumps({"results": results}, ensure_ascii=False))
        if "text" in turn:
            paragraphs.append(f"The customer says: {turn['text']}" if paragraphs else turn["text"])
        return "\n\n".join(paragraphs)

    def read(self, data: Sequence[Any], texts: Sequence[str]) -> Json:
        """A reply's parts as a move of the HTTP protocol. Text that holds no move is words."""
        texts = list(dict.fromkeys(texts))
        self._acted = False
        for value, alone in _values(data, texts):
            actions = value if isinstance(value, list) else [value]
            if actions and all(map(self._is_action, actions)):
                self._acted = True
                return self._move(actions)
            if isinstance(value, dict) and ("calls" in value or (alone and "text" in value)):
                return value
        return {"text": "\n".join(texts)}

    def _is_action(self, value: object) -> bool:
        if not isinstance(value, dict) or not isinstance(value.get("name"), str):
            return False
        return "arguments" in value or (len(value) == 1 and value["name"] in self._tools)

    def _move(self, actions: Sequence[Json]) -> Json:
        """A `respond` without words stays a call, and so gets a tool error to learn from."""
        words, calls = [], []
        for action in actions:
            name, arguments = action["name"], action.get("arguments")
            fields = _parsed(arguments) if isinstance(arguments, str) else arguments
            content = fields.get("content") if isinstance(fields, dict) else None
            if name == _SPEAK and name not in self._tools and isinstance(content, str):
                words.append(content)
            else:
                calls.append({"name": name, "arguments": arguments})
        usage = next((action["usage"] for action in actions if "usage" in action), None)
        return {"text": "\n".join(words), "calls": calls, "usage": usage}


def _values(data: Sequence[Any], texts: Sequence[str]) -> Iterator[tuple[Any, bool]]:
    """The JSON in a reply, and whether it is all that its part holds."""
    yield from ((value, True) for value in data)
    for text in map(str.strip, texts):
        # First as a whole, since the words inside may have a fence of their own.
        yield _parsed(text.strip("`").removeprefix("json")), True
        for block in _WRAPPED.finditer(text):
            yield _parsed(block[1] or block[2] or ""), block[0] == text


def _parsed(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text, strict=False)  # Models leave line breaks in strings.
    return None
