"""Compares what an agent has said with what the customer wants."""

import re
from collections.abc import Iterable
from functools import lru_cache

from duetbench._players.baselines.errands.hearing import Heard
from duetbench._tasks.generation.errands.script import Ask, Fact

_ENQUIRY = re.compile(r"(?:know|find out|ask (?!for|to)|hear|learn|check (?:how|wh|if)|be told)")
_DEALINGS = re.compile(
    r"\b(?:cancel|return(?! flight| trip| leg)|exchang|re-?book|book(?!ing|ed)|upgrad|downgrad"
    r"|certificate|voucher|compensat|insurance|new (?:order|reservation|booking))"
)
_BARE_YES = re.compile(r"proceed|go ahead|confirm|correct|right|\byes\b|\bok|do (?:that|this|so)")
_CONDITION = re.compile(r"\b(?:if|allowed)\b")
_CONTENT_WORD = re.compile(r"\b(?!allowed|that|those|with|first|ending)([a-z]{4,}?)s?\b")
_AMOUNT = re.compile(r"\$ ?(\d[\d,]*(?:\.\d+)?)|(\d[\d,]*(?:\.\d+)?) (?:dollars|usd)")
_PRICE_WORDS = (  # The surest first.
    re.compile(r"total (?:\w+ ){0,2}(?:difference|additional|extra|due|charge|to (?:pay|be))"),
    re.compile(r"difference|additional|extra|charge|\bdue\b|you(?:'ll| will| would)? (?:pay|owe)"),
    re.compile(r"total"),
    re.compile(r"cost|price|fee|comes? to"),
)
_NOT_A_PRICE = re.compile(r"balance|(?:already|originally|you) paid|(?:original|current) [\w ]+:")
_FREE = re.compile(r"\bno (?:\w+ )?(?:charge|cost|fee)|free of charge|refund of")
_LIMIT = r" (?:\S+ ){0,3}(?:limit|budget|maximum|cap\b)"
_OVER = re.compile(rf"(?<!not )\b(?:over|above|exceeds?|more than|beyond|not within){_LIMIT}")
_WITHIN = re.compile(rf"\b(?:within|under|below|not exceed){_LIMIT}")


@lru_cache(maxsize=4096)
def _pattern(phrases: tuple[str, ...], whole: bool) -> re.Pattern[str]:
    choices = "|".join(re.escape(phrase.lower()) for phrase in phrases if phrase) or "(?!)"
    return re.compile(rf"(?<![a-z0-9])(?:{choices})" + (r"(?![a-z0-9])" if whole else ""))


def mentions(text: str, words: Iterable[str]) -> bool:
    """Whether one of the words begins a word of the text, so that "cancel" finds "cancelled"."""
    return bool(_pattern(tuple(words), False).search(text))


def names(text: str, values: Iterable[str]) -> bool:
    return bool(_pattern(tuple(values), True).search(text))


def is_enquiry(ask: Ask) -> bool:
    return bool(_ENQUIRY.match(ask.wants))


def is_asked(fact: Fact, question: str) -> bool:
    return mentions(question, (fact.name, *fact.asked_by))


def is_named(fact: Fact, text: str) -> bool:
    return names(text, (fact.value, fact.value.removeprefix("my "), *fact.spellings))


def wrong_facts(ask: Ask, text: str) -> list[Fact]:
    return [fact for fact in ask.facts if names(text, fact.rivals) and not is_named(fact, text)]


def choices(ask: Ask, heard: Heard) -> list[Fact]:
    """The facts that the agent lists options for, and leaves the customer to pick."""
    asking = f"{heard.question}\n{heard.proposal}"
    where = heard.text if re.search(r"\b(?:which|choose|select|prefer)\b", asking) else asking
    return [f for f in ask.facts if f.value and names(where, f.rivals) and is_named(f, where)]


def leeway(ask: Ask, refusal: str) -> list[Fact]:
    """The facts with a fallback for this refusal: "two cards, or one if that is not allowed"."""
    return [
        fact
        for fact in ask.facts
        if _CONDITION.search(fact.value) and mentions(refusal, _CONTENT_WORD.findall(fact.value))
    ]


def is_about(ask: Ask, text: str) -> bool:
    return mentions(text, ask.action) or any(is_named(fact, text) for fact in ask.facts)


def is_proposed(ask: Ask, heard: Heard) -> bool:
    """Whether the agent wants a yes to this kind of thing, and not to an idea of its own."""
    if mentions(heard.proposal, ask.action):
        return True
    own = " ".join([ask.wants, *ask.action, *(fact.value for fact in ask.facts)]).lower()
    if any(word not in own for word in _DEALINGS.findall(heard.proposal)):
        return False
    summary = "\n".join(s for s in heard.said if s not in heard.refusal)
    if leeway(ask, heard.refusal):
        return True
    if not _BARE_YES.search(heard.proposal):
        return any(is_named(fact, heard.proposal) for fact in ask.facts) and not heard.refusal
    if mentions(summary, ask.action):
        return True
    return not heard.refusal and all(word in own for word in _DEALINGS.findall(summary))


def is_affordable(ask: Ask, heard: Heard) -> bool | None:
    """None if there is a limit and the agent has not said what it costs."""
    if ask.limit is None:
        return True
    if _OVER.search(heard.text):
        return False
    if _WITHIN.search(heard.text):
        return True
    priced = [s for s in heard.said if _AMOUNT.search(s) and not _NOT_A_PRICE.search(s)]
    for words in _PRICE_WORDS:
        for sentence in reversed(priced):
            if cue := words.search(sentence):
                return "refund" in sentence or _amount(sentence, cue.start()) <= ask.limit
    return True if _FREE.search(heard.text) else None


def _amount(sentence: str, cue: int) -> float:
    """The amount after "=", or else the first after the word for a price, or else the last."""
    found = list(_AMOUNT.finditer(sentence))
    start = sentence.rfind("=") if "=" in sentence else cue
    match = next((match for match in found if match.start() > start), found[-1])
    return float((match[1] or match[2]).replace(",", ""))
