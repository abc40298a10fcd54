"""The fields of an object in a log, and whether those that nobody took could hide anything."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

CALL_IN_TEXT = re.compile(
    r"""(?ix) <(?:tool_call|tool_use|function_calls?|invoke)\b | <function= | \[TOOL_CALLS\]
    | ["'] (?:tool|tool_?name|tool_?calls?|tool_?use|function_?calls?|arguments|args|parameters)
      \\*["'] :\s* \\*[\[{"'] (?![\]}"'])
    | ["'] type \\*["'] :\s* \\*["'] (?:tool_use|tool_call|function_call)"""
)
_AGENT_IN_TEXT = re.compile(r"""["']role\\*["']:\s*\\*["'](?:assistant|model)""")
_TELLING = re.compile(
    "tool|func|call(?!er)|action|(?<!con)text|content|message|reply|answer|response|output|"
    "completion|assistant|transcript|value|body|payload|msg|utterance"
)
_LABEL = re.compile(r"[\w.:/@+=-]*|[\d\s.:/+TZUCAPM-]*", re.ASCII)
_SETTINGS = re.compile(
    "tools|functions|tool(choice|config)|system|(system)?instructions?|response(format|schema)|"
    "(generation|output)?config|safetysettings|mcpservers|contextmanagement"
)
_ABOUT = re.compile(
    ".*(metadata|usage|tokens|reason|signature|filterresults|filters)|meta|name|model|"
    "tags|usagedetails|stop(sequence|details)|finishmessage|annotations|citations|logprobs|"
    "safetyratings|cachecontrol|promptcachebreakpoint|caller|container|artifact|sdkhttpresponse|"
    "provider(data|options|specificfields)|extra(s|content)|"
    "reasoning(content|details)?|thinking(blocks)?"
)


@lru_cache(maxsize=1024)
def squashed(name: str) -> str:
    """One spelling for `tool_calls`, `toolCalls` and `tool-calls`."""
    return name.lower().replace("_", "").replace("-", "")


class Fields(dict[str, Any]):
    """Fields by their squashed names. Null counts as absent."""

    __slots__ = ("_source",)

    def __init__(self, source: Mapping[str, Any]) -> None:
        self._source = source
        for name, value in source.items():
            if value is not None and self.setdefault(squashed(name), value) is not value:
                self[f"{squashed(name)} again"] = value  # Spelt in two ways, so one is left over.

    def peek(self, *names: str) -> Any:
        for name in names:
            if name in self:
                return self[name]
        return None

    def take(self, *names: str) -> Any:
        """The first of these that is there. The others are left."""
        for name in names:
            if name in self:
                return self.pop(name)
        return None

    def kind(self, name: str = "type") -> str:
        value = self.get(name)
        return squashed(value) if isinstance(value, str) else ""

    def unread(self, *, strict: bool) -> Iterator[str]:
        """The fields left that could hold words or calls. If `strict`, any prose could."""
        for name, value in self.items():
            if name not in ("role", "type") and _could_matter(name, value, strict):
                spelt = next((own for own in self._source if squashed(own) == name), name)
                yield f"the field {spelt!r}"


def _could_matter(name: str, value: Any, strict: bool) -> bool:
    records = isinstance(value, list) and any(isinstance(item, dict | list) for item in value)
    if (_wordless(value) and not records) or _SETTINGS.fullmatch(name):
        return False
    label = isinstance(value, str) and _LABEL.fullmatch(value)
    if not label:
        text = json.dumps(value)
        if CALL_IN_TEXT.search(text) or _AGENT_IN_TEXT.search(text):
            return True
    if _ABOUT.fullmatch(name) or (label and name.endswith(("id", "type"))):
        return False
    return bool(_TELLING.search(name)) or records or (strict and not label)


def _wordless(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(_wordless, value.values() if isinstance(value, dict) else value))
    return not (value and isinstance(value, str))
