"""What a scripted customer understands and says. Telecom's subclass knows a phone's words."""

import json
import random
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from duetbench._core.episode.events import Result
from duetbench._core.episode.task import Scenario
from duetbench._core.world.tools import Call, ToolSpec
from duetbench._players.baselines.sentences import Clause, clauses, plain
from duetbench._players.slips import mistakable_for
from duetbench._tasks.generation.errands.words import by_me

Readings = Mapping[str, str]
"""What the customer's tools have shown, such as {"airplane": "on"}. Each entry is a reading."""


@dataclass(frozen=True, slots=True)
class Condition:
    """That a reading has one of some values, or with `holds` false, that it has none of them."""

    reading: str
    values: tuple[str, ...]
    look: Call
    """The call that shows the reading."""
    holds: bool = True
    or_else: "Condition | None" = None
    """An alternative condition that is enough by itself."""


@dataclass(frozen=True, slots=True)
class ActionRequest:
    """A step that the agent has asked for."""

    call: Call
    aim: Condition | None = None
    """What the step is to bring about. It is left out if that is so already."""
    only_if: Condition | None = None
    ask_first: bool = False
    """Whether to ask before acting, since "make sure it is on" may only ask for a look."""


_OTHER_WORDS = {
    "name": r"(?<!app )(?<!apn )(?<!network )name|who am i",
    "phone_number": r"(?:phone|mobile|line|your|the|which|what) number|(?:which|affected) line",
    "date_of_birth": r"birth|dob",
    "dob": r"birth|dob",
    "location": r"location|where (?:are you|you are)|abroad|travel\w*|home|country",
    "email": r"e-?mail",
}
_NUMBERING = ("id", "no", "nr", "num", "number", "ref", "reference", "serial")
_IDENTIFIER = re.compile(
    r"\b(?:\w+ id|date of birth|e-?mail|zip code|pin|puk|password|model|(?:order|account) number)\b"
)
_ASKS_FOR = re.compile(
    r"(?:tell|provide|give|share|confirm|verify|say|spell|state|repeat|send|enter)\b"
)


class Phrasebook:
    """Works in any domain, from the scenario and the names of the customer's tools alone."""

    def __init__(self, scenario: Scenario, tools: Sequence[ToolSpec]) -> None:
        self.scenario, self.tools = scenario, tools

    def opening(self) -> str:
        return f"Hello. {by_me(self.scenario.wants.strip())}"

    def goal(self) -> Condition | None:
        """How the customer can see for itself that its problem is solved."""
        return None

    def clauses(self, message: str) -> Sequence[Clause]:
        names = [tool.name for tool in self.tools]
        return clauses(message, frozenset(names + [name.split("_")[0] for name in names]))

    def requests(self, message: str) -> Sequence[ActionRequest]:
        """The steps that a message asks for, in order."""
        found: list[ActionRequest] = []
        for clause in self.clauses(message):
            tool = self._named(clause.text) if clause.mood == "command" else None
            arguments = self._arguments(tool, plain(message), clause) if tool else None
            if tool and arguments is not None:
                request = ActionRequest(Call(tool.name, arguments))
                if request not in found[-1:]:
                    found.append(request)
        return found

    def facts(self, message: str) -> list[str]:
        """Answers to what a message asks about the customer."""
        asked = " ".join(_questions(self.clauses(message)))
        if not asked:
            return []
        answers = [
            f"I am {value}." if name == "location" else f"My {_spoken(name)} is {value}."
            for name, value in self.scenario.knows.items()
            if re.search(rf"\b(?:{_words_for(name)})\b", asked)
        ]
        unknown = _IDENTIFIER.search(asked)
        if answers or not (unknown or "your name" in asked):
            return answers
        if known := re.search(r"Known info:\n((?:\t\t.*\n?)+)", self.scenario.text or ""):
            return [by_me(" ".join(known[1].split()))]
        return [f"I do not have my {unknown[0]} to hand."] if unknown else []

    def decision(self, offer: str, message: str) -> str:
        """The answer to what a message offers."""
        return "Yes, please go ahead."

    def objection(self, request: ActionRequest) -> str | None:
        """Why the customer will not take a step, if it will not."""
        return None

    def failed(self, result: Result) -> bool:
        return result.error

    def readings(self, result: Result) -> Readings:
        return {result.call.name: result.text}

    def describe(self, readings: Readings) -> list[str]:
        return [f"It says: {text}" for text in readings.values()]

    def claim(self, request: ActionRequest) -> str:
        """The sentence in which the customer says that it has taken a step."""
        return f"I have done that: {request.call.name.replace('_', ' ')}."

    def mix_up(self, call: Call, chance: random.Random) -> Call | None:
        """A step that could be taken by mistake for this one."""
        alike = mistakable_for(call, self.tools)
        return Call(chance.choice(alike)) if alike else None

    def misread(self, name: str, value: str) -> str:
        """What a reading could be mistaken for. The same value, if it cannot be mistaken."""
        return re.sub(r"\d", lambda digit: str((int(digit[0]) + 1) % 10), value, count=1)

    def _named(self, command: str) -> ToolSpec | None:
        """The tool with the longest name whose words are all in a command."""
        words = {_stem(word) for word in re.findall(r"[a-z0-9]+", command)}
        named = [t for t in self.tools if {_stem(w) for w in t.name.lower().split("_")} <= words]
        return max(named, key=lambda tool: len(tool.name), default=None)

    def _arguments(self, tool: ToolSpec, message: str, clause: Clause) -> dict[str, Any] | None:
        """None unless every required value was said or is known."""
        # Values keep their case, and may hold what looks like the end of a clause.
        said = message[max(message.lower().find(clause.text), 0) :]
        arguments = {}
        for name, schema in tool.parameters.get("properties", {}).items():
            value = _value(name, schema, said, clause.text)
            if value is None and name in tool.parameters.get("required", ()):
                value = self.scenario.knows.get(name)
                if value is None and name.rpartition("_")[2] in _NUMBERING:
                    value = _only_id(said[: len(clause.text)]) or _only_id(self.scenario.wants)
                if value is None:
                    return None
            if value is not None:
                arguments[name] = value
        return arguments


def _value(name: str, schema: Mapping[str, Any], said: str, command: str) -> Any:
    """A value that follows its parameter's name, or one of its choices wherever that stands."""
    # People say "order 12" for an order_id, and that counts only if the name itself gives nothing.
    names = dict.fromkeys([name, name.removesuffix("_id")])
    patterns = (rf"(?i)\b{_any_spelling(n)}\b\s*(?:[=:]|is |of |to |as )?\s*" for n in names)
    for label in (label for pattern in patterns for label in re.finditer(pattern, said)):
        rest = said[label.end() :]
        if rest[:1] in '"[{' or schema.get("type") != "string":
            try:
                return json.JSONDecoder().raw_decode(rest)[0]
            except (ValueError, RecursionError):
                pass
        if token := re.match(r"'([^']+)'|([\w#@.-]*\d[\w@-]*)", rest):
            return token[1] or token[2]
    choices = schema.get("enum", ())
    return next(
        (c for c in choices if re.search(rf"(?i)\b{_any_spelling(str(c))}\b", command)), None
    )


def _only_id(text: str) -> str | None:
    """The one word of letters and then digits, such as RX204. People name it without its label."""
    found = set(re.findall(r"\b[A-Za-z]+-?\d+\b", text))
    return found.pop() if len(found) == 1 else None


def _questions(heard: Sequence[Clause]) -> Iterator[str]:
    """Clauses that ask to be told something, with the list that one of them introduces."""
    listing = False
    for clause in heard:
        asks = clause.mood == "question" or (
            clause.mood == "command" and bool(_ASKS_FOR.match(clause.text))
        )
        if asks or (listing and clause.mood == "statement"):
            yield clause.text
        listing = clause.text.endswith(":") if asks else listing and clause.mood == "statement"


def _spoken(fact: str) -> str:
    """On a phone, "patient no" would be heard as "patient know"."""
    return re.sub(r"_(?:no|nr|num)$", "_number", fact).replace("_", " ")


def _words_for(fact: str) -> str:
    """How a fact is asked for. "Your patient number" may be a `patient_no` or a `patient_id`."""
    thing, _, last = fact.rpartition("_")
    numbered = thing and last in _NUMBERING
    own = f"{_any_spelling(thing)}[ _-]?(?:{'|'.join(_NUMBERING)})" if numbered else None
    return _OTHER_WORDS.get(fact) or own or _any_spelling(fact)


def _any_spelling(name: str) -> str:
    return "[ _-]?".join(map(re.escape, name.lower().split("_")))


def _stem(word: str) -> str:
    return word.removesuffix("s")
