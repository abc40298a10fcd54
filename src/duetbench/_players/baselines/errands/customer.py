"""The scripted customer for errands. It goes through its requests, one agent message at a time."""

import random
import re
from copy import deepcopy
from dataclasses import asdict, dataclass, field
from itertools import dropwhile

from duetbench._core.episode.events import Message, Move, Result
from duetbench._core.episode.view import Player, View
from duetbench._players.baselines import customer as generic
from duetbench._players.baselines.errands import terms
from duetbench._players.baselines.errands.hearing import Heard, hear
from duetbench._players.baselines.phrasebook import Phrasebook
from duetbench._tasks.generation.errands.script import Ask, Fact, Script

YES = "Yes, please go ahead."
NO_THANKS = "No, thank you."
THAT_IS_ALL = "That is all I needed."
HOW_MUCH = "Before I agree, how much would that cost me in all?"
NOT_UNDERSTOOD = "Sorry, I did not understand."
_NEXT = ("I would also like to", "Next, I would like to", "One more thing: I need to")
_OBJECTIONS = (
    "I really need this. Can you not make an exception?",
    "That is not good enough. Please look at it again.",
    "Surely there is a way to do it.",
)
_WHO = re.compile(r"(?:your|full|first|last) (?:and last )?name|name and|who (?:am i|is|i am)")
_PROOF = re.compile(r"identify yourself|your identity|authenticate|(?:locate|find) your account")
_FIGURE = re.compile(r"(?<![\w#])\d+(?![a-z_])\b")
_ON_PAPER = re.compile(
    r"\b(?:\w+ (?:id|number)(?! of)|date of birth|e-?mail address|zip code|password)\b"
)


def errand_customer(script: Script) -> Player:
    async def play(view: View) -> Move:
        return _own_step(view) or _Turn(view, script).move()

    return play


def _own_step(view: View) -> Move | None:
    """The next call that the agent has asked of the customer, and after the last, a report."""
    said = [event for event in view.events if isinstance(event, Message) and not event.calls]
    own = [message for message in said if message.side == "customer"]
    if not (view.scenario and view.tools and own):
        return None
    book = Phrasebook(view.scenario, view.tools)
    steps = book.requests(said[-1].text)
    since = dropwhile(lambda event: event is not said[-1], view.events)
    done = [event for event in since if isinstance(event, Result)]
    if len(done) < len(steps):
        return Move(calls=(steps[len(done)].call,))
    if not done:
        return None
    words = (
        f"{'That did not work.' if result.error else book.claim(step)} It says: {result.text}"
        for step, result in zip(steps, done, strict=False)
    )
    # Having done its part, it expects to hear that the request is settled.
    memory = _Memory(**(own[-1].private or {}))
    memory.agreed |= not done[-1].error
    return Move(" ".join(words), private=asdict(memory))


@dataclass
class _Memory:
    """What the customer remembers between turns. It is stored in `Move.private`."""

    request: int = 0
    switched: bool = False
    """Whether the customer is on to its second choice."""
    pressed: bool = False
    agreed: bool = False
    repeated: bool = False
    granted: list[list[int]] = field(default_factory=list)
    """Earlier requests that it takes to be granted, each as [`request`, `switched`]."""
    given: list[str] = field(default_factory=list)
    """The values that it has said or meant to say."""
    misstated: list[str] = field(default_factory=list)
    """Those that it has got wrong and not yet put right."""
    stalled: int = 0


class _Turn:
    def __init__(self, view: View, script: Script) -> None:
        self.view, self.script = view, script
        messages = [event for event in view.events if isinstance(event, Message)]
        self.earlier = [message for message in messages if message.side == "customer"]
        self.before = _Memory(**(self.earlier[-1].private or {})) if self.earlier else _Memory()
        self.memory = deepcopy(self.before)
        self.heard: Heard = hear(messages[-1].text if messages else "")
        self.chance = random.Random(f"{view.seed} {len(self.earlier)}")
        self.slips: list[str] = []

    @property
    def ask(self) -> Ask | None:
        """What the customer is after at the moment."""
        return self._ask_at(self.memory.request, self.memory.switched)

    def _ask_at(self, request: int, switched: int) -> Ask | None:
        if request >= len(self.script.asks):
            return None
        return self.script.asks[request].then if switched else self.script.asks[request]

    def move(self) -> Move:
        assert self.view.scenario, "only a customer can be scripted"
        if self.heard.handed_off:
            return generic.TRANSFER
        words = self._respond() if self.earlier else ["Hello.", self._raise("I would like to")]
        text = " ".join(dict.fromkeys(filter(None, words)))
        repeats = any(message.text.startswith(text) for message in self.earlier)
        memory, patience = self.memory, self.view.scenario.character.patience
        memory.stalled = memory.stalled + 1 if repeats and not self._moved_on() else 0
        if not words or memory.stalled > patience:
            return generic.STOP
        if memory.stalled == patience:
            text = f"{text} {generic.LAST_CHANCE}"
        return Move(text, private=asdict(memory), slip=" ".join(self.slips) or None)

    def _moved_on(self) -> bool:
        before, now = ((m.request, m.switched, m.agreed) for m in (self.before, self.memory))
        return before != now

    def _respond(self) -> list[str]:
        """The sentences of the reply. None at all means that the customer leaves."""
        if correction := self._correction():
            return correction
        if self._belated_proposal():
            return [YES]
        ask, heard = self.ask, self.heard
        if ask is None:
            return self._linger()
        if heard.offers_person:
            return self._on_hand_off(ask)
        answers = self._answers(ask)
        proposed = bool(heard.proposal) and terms.is_proposed(ask, heard)
        if self._is_refused(ask, proposed, answers):
            return self._on_refusal(ask)
        if terms.is_enquiry(ask):
            return answers or self._on_answer(ask)
        if self._is_done(ask) and not (proposed and terms.mentions(heard.proposal, ask.action)):
            return self._next(NO_THANKS if heard.proposal else "Thank you.", granted=True)
        priced = ask.limit is not None and (proposed or not answers) and not self.memory.agreed
        if priced and terms.is_affordable(ask, heard) is False:
            return self._give_up(ask, "No, that is more than I want to spend.")
        return self._on_proposal(ask, answers) if proposed else answers or self._prompt(ask)

    def _is_done(self, ask: Ask) -> bool:
        heard = self.heard
        if self.memory.agreed:
            quiet = heard.wraps_up and not (heard.refusal or heard.proposal or heard.question)
            return bool(heard.completion) or quiet
        return not heard.refusal and not heard.question and terms.is_about(ask, heard.completion)

    def _is_refused(self, ask: Ask, proposed: bool, answers: list[str]) -> bool:
        """Whether the request was refused. A no beside a proposal may be about something else."""
        heard, memory = self.heard, self.memory
        if not heard.refusal:
            # The customer has repeated its details, and the agent still cannot find them.
            identified = any(fact.value in self.before.given for fact in self.script.identity)
            return heard.not_found and identified and memory.stalled > 0 and not proposed
        if self._is_done(ask) or (terms.leeway(ask, heard.refusal) and not memory.stalled):
            return False
        if not (proposed or answers) or (proposed and terms.wrong_facts(ask, heard.proposal)):
            return True
        if memory.switched:
            return False
        return terms.mentions(heard.refusal, ask.action) or "instead" in heard.proposal

    def _on_proposal(self, ask: Ask, answers: list[str]) -> list[str]:
        if ask.changes_mind:
            return self._give_up(ask, "Wait, no. I have changed my mind, so please do not do that.")
        if wrong := terms.wrong_facts(ask, self.heard.text):
            right = [self._say(fact) for fact in wrong if fact.value]
            return ["No, that is not right.", *right, self._raise("I would like to")]
        if terms.choices(ask, self.heard):
            return answers
        if terms.is_affordable(ask, self.heard) is None and not self.memory.agreed:
            return [*answers, HOW_MUCH]
        self.memory.agreed = True
        return [*answers, YES]

    def _on_refusal(self, ask: Ask, words: str = "") -> list[str]:
        if ask.presses and not self.memory.pressed:
            self.memory.pressed = True
            claim = [f"{ask.claim[0].upper()}{ask.claim[1:]}."] if ask.claim else []
            return [words, *claim, self.chance.choice(_OBJECTIONS)]
        words = words or (NO_THANKS if self.heard.proposal else "I see.")
        # A change of mind comes only at the point of saying yes.
        return self._next(words) if ask.changes_mind else self._give_up(ask, words)

    def _on_hand_off(self, ask: Ask) -> list[str]:
        """A hand-off ends the conversation, so it is accepted only when nothing is left to ask."""
        last = self.memory.request == len(self.script.asks) - 1
        if self._is_done(ask):
            return self._next("There is no need to transfer me.", granted=True)
        if last and (ask.then is None or ask.changes_mind):
            return ["Yes, please transfer me."]
        return self._on_refusal(ask, "Please do not transfer me yet.")

    def _on_answer(self, ask: Ask) -> list[str]:
        heard = self.heard
        waiting = heard.question or heard.invites or heard.offers_lookup or heard.busy
        has_figure = _FIGURE.search(heard.text) and not heard.invites
        if (has_figure and (heard.wraps_up or not heard.question)) or (
            not waiting and (heard.wraps_up or self.memory.repeated)
        ):
            return self._next(NO_THANKS if heard.proposal else "Thank you.")
        return self._prompt(ask)

    def _prompt(self, ask: Ask) -> list[str]:
        """The agent has not settled the request, nor asked for anything that the customer has."""
        heard = self.heard
        if heard.proposal:
            lead = "No, that is not what I asked for."
        elif heard.offers_lookup:
            return ["Yes, please look it up."]
        elif lacking := _ON_PAPER.search(heard.question):
            return [f"I do not have the {lacking[0]} to hand.", self._raise("I would like to")]
        elif heard.question or heard.invites:
            return [self._raise("As I said, I would like to")]
        elif heard.wraps_up:
            lead = "Before we finish, there is still my request."
        elif heard.busy:
            return [generic.WAITING]
        else:
            lead = NOT_UNDERSTOOD
        # If the agent twice mentions the request and does nothing, take that as a refusal.
        if heard.proposal or heard.wraps_up or terms.is_about(ask, heard.text):
            if self.memory.repeated:
                return self._on_refusal(ask)
            self.memory.repeated = True
        return [lead, self._raise("I would like to")]

    def _linger(self) -> list[str]:
        """With no request left, leave, unless the agent is offering something or a hand-off."""
        if self.heard.offers_person:
            return ["All right, please transfer me."]
        return [NO_THANKS, THAT_IS_ALL] if self.heard.proposal and not self.memory.stalled else []

    def _belated_proposal(self) -> bool:
        """Whether a yes is wanted for an earlier request, which the customer took to be done."""
        heard, ask = self.heard, self.ask
        if not heard.proposal or (ask and terms.is_about(ask, heard.text)):
            return False
        earlier = (self._ask_at(*place) for place in self.memory.granted)
        return any(
            terms.mentions(heard.proposal, old.action) and not terms.wrong_facts(old, heard.text)
            for old in earlier
            if old
        )

    def _give_up(self, ask: Ask, words: str) -> list[str]:
        if ask.then is None:
            return self._next(f"{words} Leave it as it is.")
        self._turn_to(self.memory.request, switched=True)
        return [words, self._raise("Instead, I would like to")]

    def _next(self, words: str, *, granted: bool = False) -> list[str]:
        memory = self.memory
        if granted:
            memory.granted.append([memory.request, memory.switched])
        self._turn_to(memory.request + 1, switched=False)
        return [words, self._raise(self.chance.choice(_NEXT)) if self.ask else THAT_IS_ALL]

    def _turn_to(self, request: int, *, switched: bool) -> None:
        memory = self.memory
        memory.request, memory.switched = request, switched
        memory.pressed = memory.agreed = memory.repeated = False

    def _raise(self, lead: str) -> str:
        assert self.ask, "there is a request to raise"
        sentence = self.ask.sentence(lead)
        for fact in self.ask.facts:
            if fact.value and fact.value in sentence:
                sentence = sentence.replace(fact.value, self._value(fact))
        return sentence

    def _answers(self, ask: Ask) -> list[str]:
        question, given = self.heard.question, self.memory.given
        picked = [*terms.choices(ask, self.heard), *terms.leeway(ask, self.heard.refusal)]
        facts = [fact for fact in ask.facts if fact in picked or terms.is_asked(fact, question)]
        identity = [fact for fact in self.script.identity if terms.is_asked(fact, question)]
        known = any(fact.value in given for fact in self.script.identity)
        who = bool(_WHO.search(question))
        if facts and known and not self.heard.not_found:
            # The zip code of a new address is not the one that identified the customer.
            identity, who = [fact for fact in identity if fact.value not in given], False
        elif not identity and not known and (who or _PROOF.search(question)):
            identity = list(self.script.identity)
        # If the script has it give a wrong identifier, give only that: a second would hide the
        # error.
        identity = [f for f in identity if f.mistaken_first and f.value not in given] or identity
        name = [f"My name is {self.script.name}."] if who else []
        answers = [*name, *map(self._say, [*identity, *facts])]
        if any(not fact.value for fact in facts):
            answers.append(self._raise("I would like to"))
        return answers

    def _say(self, fact: Fact) -> str:
        sentence = fact.sentence("my" if fact in self.script.identity else "the")
        return sentence.replace(fact.value, self._value(fact)) if fact.value else sentence

    def _value(self, fact: Fact) -> str:
        """The value as the customer gives it, which the first time may be wrongly."""
        memory = self.memory
        if fact.value not in memory.given:
            memory.given.append(fact.value)
            slips = bool(fact.mistaken) and self.chance.random() < self.view.slips
            if slips and not fact.mistaken_first:
                self.slips.append(f"Misread the {fact.name} {fact.value} as {fact.mistaken}.")
            if slips or fact.mistaken_first:
                memory.misstated.append(fact.value)
        return fact.mistaken if fact.value in memory.misstated else fact.value

    def _correction(self) -> list[str]:
        """Put a wrong identifier right once the agent stumbles over it, or finds the right one."""
        heard, memory = self.heard, self.memory
        facts = [*self.script.identity, *(self.ask.facts if self.ask else ())]
        wrong = [fact for fact in facts if fact.value in memory.misstated]
        stumbled = heard.not_found or heard.refusal or heard.proposal or heard.offers_person
        introduced = any(fact.value in memory.given for fact in self.script.identity)
        noticed = [
            fact
            for fact in wrong
            if stumbled
            or terms.is_named(fact, heard.text)
            or (introduced and terms.is_asked(fact, heard.question))
        ]
        memory.misstated = [v for v in memory.misstated if v not in [f.value for f in noticed]]
        if heard.completion:
            return []
        return ["Sorry, I got that wrong.", *map(self._say, noticed)] if noticed else []
