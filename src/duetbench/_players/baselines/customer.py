"""The scripted customer: how it takes a turn, makes mistakes and loses patience, in any domain.

A mistake made on purpose is a slip: it skips a step, takes the wrong one, or misreads a screen.
"""

import random
import re
from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import lru_cache

from duetbench._core.episode.events import Message, Move, Result
from duetbench._core.episode.view import Seat, View
from duetbench._core.world.domain import Domain
from duetbench._core.world.tools import Call
from duetbench._players.baselines.phrasebook import ActionRequest, Condition, Phrasebook, Readings
from duetbench._players.baselines.sentences import sentences

Steps = Generator[Move, Result, None]
"""A generator that yields each tool call, and is sent that call's result."""

STOP, TRANSFER = Move("###STOP###"), Move("###TRANSFER###")
SOLVED = "That has solved my problem, thank you."
UNSOLVED = "So my problem is not solved yet."
PUZZLED = "Sorry, I did not understand. What would you like me to do?"
GUIDE_ME = "Yes, please talk me through it."
SHALL_I = "Shall I change that?"
ENOUGH = "I have not needed the other steps."
WAITING = "All right."
LAST_CHANCE = "This is taking too long, and I am about to give up."

_GUIDANCE = re.compile(r"\b(?:guid|instructions|(?:walk|talk) you through)[^.?]*\?")
_GO_AHEAD = re.compile(
    r"(?:(?:yes|sure|ok|okay|please)\W+){0,3}"
    r"(?:take your time\b(?! (?:to )?check)|(?:yes(?:\W+please)?|do|go ahead|proceed"
    r"|(?:go ahead and )?(?:do|change|make|proceed with) (?:it|that|so|them|those|these)"
    r"(?: changes?| steps?| now)?)\W*$)"
)
_REFUSAL = re.compile(r"(?i)\b(?:cannot|can['’]t|unable|not (?:able|allowed|eligible|possible))\b")
_CUES = {
    "handed off": r"(?:being|been|now) (?:transferred|handed|connected (?:to|with) (?:\w+ ){1,3}"
    r"(?:agent|human|person|colleague|specialist|representative|supervisor|team))"
    r"|\b(?:i am|i'm|i have|i've) (?:now )?(?:transferr(?:ing|ed)|hand(?:ing|ed)) (?:you|this)"
    r"|^transferring you",
    "handing off": r"\b(?:i will|i'll|i need to|i must|let me) (?:\w+ ){0,3}(?:transfer|escalate)",
    "wrapping up": r"good ?bye|\bbye\b|anything else|have a (?:\w+ ){1,2}(?:day|evening|trip)"
    r"|take care|you're (?:very )?welcome|(?:other|further|more|additional) (?:questions|issues)"
    r"|feel free to (?:reach|contact)|thank you for (?:contacting|calling|choosing)",
    "claims a fix": r"should (?:now )?(?:be )?(?:work|fixed|restored|resolved|able)"
    r"|(?:is|has been) (?:now )?(?:fixed|resolved|restored|solved)",
    "busy": r"\b(?:moment|hold on|bear with|please wait|let me (?!know)|i'll|i will|i have|i've)",
}


def scripted(domain: Domain) -> Seat:
    """The `scripted` customer, which goes by the scenario and the names of its tools."""
    return scripted_with(domain, Phrasebook)


def scripted_with(domain: Domain, phrasebook: type[Phrasebook]) -> Seat:
    """A customer that understands as much as its phrasebook does."""
    looks = frozenset(name for name, tool in domain.tools.items() if tool.kind == "read")

    async def play(view: View) -> Move:
        assert view.scenario, "only a customer can be scripted"
        return _Turn(view, phrasebook(view.scenario, view.tools), looks).next_move()

    return lambda _: play


class _Turn:
    """One reply to the agent. It keeps no state: each move redoes the turn so far from the view."""

    def __init__(self, view: View, book: Phrasebook, looks: frozenset[str]) -> None:
        self.view, self.book, self.looks = view, book, looks
        self.earlier: list[Message] = []
        """What the customer has said before."""
        self.heard = ""
        self.results: list[Result] = []
        self.last_turn: tuple[str, list[Result]] = ("", [])
        """What it heard, and what it did, before its latest reply."""
        for event in view.events:
            if isinstance(event, Result):
                self.results.append(event)
            elif event.side == "agent":
                self.heard, self.results = f"{self.heard}\n{event.text}".strip(), []
            elif not event.calls:
                self.earlier.append(event)
                self.last_turn = self.heard, self.results
                self.heard, self.results = "", []
        self.seen: dict[str, str] = {}
        """What it has read since it last changed anything."""
        self.changed: list[Call] = []
        self.words: list[str] = []
        self.slips: list[str] = []
        self.ending: Move | None = None

    def next_move(self) -> Move:
        if not self.earlier:
            return Move(" ".join([self.book.opening(), *self.book.facts(self.heard)]))
        steps = self._respond()
        try:
            move = next(steps)
            for result in self.results:
                move = steps.send(result)
        except StopIteration:
            return self.ending or self._reply()
        return move

    def _respond(self) -> Steps:
        book, cues = self.book, cues_in(self.heard)
        if "handed off" in cues:
            self.ending = TRANSFER
            return
        offers = " ".join(c.text for c in book.clauses(self.heard) if c.mood == "offer")
        requests = self._with_steps_left_over(book.requests(self.heard))
        if _GUIDANCE.search(offers) and GUIDE_ME not in self.earlier[-1].text:
            self.words.append(GUIDE_ME)
            requests = [request for request in requests if request.call.name in self.looks]
        elif (offers and "anything else" not in offers) or "handing off" in cues:
            self.words.append(book.decision(offers, self.heard))
        self.words += book.facts(self.heard)
        for number, request in enumerate(requests):
            yield from self._follow(request, number)

        if not self.words:
            yield from self._take_stock(book.goal(), cues)
        elif self._sees_it_solved():
            self.words.append(SOLVED)

    def _with_steps_left_over(self, requests: Sequence[ActionRequest]) -> Sequence[ActionRequest]:
        """After a bare "go ahead", also take the steps left open from the message before."""
        only_looks = all(request.call.name in self.looks for request in requests)
        if not (only_looks and _gives_go_ahead(self.heard)):
            return requests
        heard, results = self.last_turn
        made, said = [result.call for result in results], self.earlier[-1].text
        left = [
            replace(request, ask_first=False)
            for request in self.book.requests(heard)
            if request.call.name not in self.looks
            and request.call not in made
            and self.book.claim(request) not in said
        ]
        return [*left, *requests]

    def _take_stock(self, goal: Condition | None, cues: frozenset[str]) -> Steps:
        """Reply to a message that asks for nothing: test the goal, wait, or say goodbye."""
        last = self.earlier[-1].text
        closing = "wrapping up" in cues or SOLVED in last
        if goal and (closing or "claims a fix" in cues):
            solved = yield from self._holds(goal)
            self.words += [*self._reading(goal), SOLVED if solved else UNSOLVED]
            closing = closing and (solved or UNSOLVED in last)
        else:
            refused = goal is None and _REFUSAL.search(self.heard)
            self.words.append(WAITING if cues or refused else PUZZLED)
        if closing:
            self.ending = STOP

    def _follow(self, request: ActionRequest, number: int) -> Steps:
        if objection := self.book.objection(request):
            self.words.append(objection)
        elif request.only_if and not (yield from self._holds(request.only_if)):
            self.words += self._reading(request.only_if)
        elif request.call.name in self.looks:
            yield from self._look(request.call, self._lapse(number))
        elif request.aim and (yield from self._holds(request.aim)):
            self.words += [*self._reading(request.aim), "I have left that as it was."]
        elif request.ask_first:
            self.words += [*(self._reading(request.aim) if request.aim else ()), SHALL_I]
        elif self.changed and self._sees_it_solved() and request.call not in self.changed:
            self.words.append(ENOUGH)  # The second half of "off and on again" is still done.
        elif chance := self._lapse(number):
            yield from self._fumble(request, chance)
        else:
            result = yield Move(calls=(request.call,))
            self.seen = {}
            self.changed.append(request.call)
            if not self.book.failed(result):
                self.words.append(self.book.claim(request))
            claimed = request.aim.reading if request.aim else None
            others = {k: v for k, v in self._read(result).items() if k != claimed}
            self.words += self._report(result, others)

    def _sees_it_solved(self) -> bool:
        goal = self.book.goal()
        return goal is not None and self.seen.get(goal.reading) in goal.values

    def _look(self, call: Call, lapse: random.Random | None) -> Steps:
        result = yield Move(calls=(call,))
        readings = dict(self._read(result))
        if lapse and readings:
            name = lapse.choice(sorted(readings))
            right, wrong = readings[name], self.book.misread(name, readings[name])
            if wrong != right:
                readings[name] = wrong
                del self.seen[name]
                self.slips.append(f"Misread {name.replace('_', ' ')} as {wrong!r}, not {right!r}.")
        self.words += self._report(result, readings)

    def _fumble(self, request: ActionRequest, chance: random.Random) -> Steps:
        other = self.book.mix_up(request.call, chance) if chance.random() < 0.5 else None
        if other:
            yield Move(calls=(other,), slip=f"Used {other.name} in place of {request.call.name}.")
        else:
            self.slips.append(f"Skipped {request.call.name} and said that it was done.")
        self.seen = {}
        self.words.append(self.book.claim(request))

    def _lapse(self, number: int) -> random.Random | None:
        """A seeded random source if this step is to be a slip, and otherwise None."""
        if not self.view.slips:
            return None
        chance = random.Random(f"{self.view.seed} {len(self.earlier)} {number}")
        return chance if chance.random() < self.view.slips else None

    def _holds(self, condition: Condition) -> Generator[Move, Result, bool]:
        if condition.reading not in self.seen:
            self._read((yield Move(calls=(condition.look,))))
        if (self.seen.get(condition.reading) in condition.values) == condition.holds:
            return True
        return condition.or_else is not None and (yield from self._holds(condition.or_else))

    def _read(self, result: Result) -> Readings:
        readings = {} if self.book.failed(result) else self.book.readings(result)
        self.seen.update(readings)
        return readings

    def _report(self, result: Result, readings: Readings) -> list[str]:
        if self.book.failed(result):
            first_line = result.text.partition("\n")[0]
            return [f"That did not work. It says: {first_line}"]
        return self.book.describe(readings)

    def _reading(self, condition: Condition) -> list[str]:
        name = condition.reading
        return self.book.describe({name: self.seen[name]}) if name in self.seen else []

    def _reply(self) -> Move:
        """The reply, or a hang-up after too many turns in which nothing new was seen or said."""
        words = list(reversed(dict.fromkeys(reversed(self.words))))
        old = " ".join([PUZZLED, WAITING, UNSOLVED, *(message.text for message in self.earlier)])
        screens = [event.text for event in self.view.events if isinstance(event, Result)]
        before = screens[: len(screens) - len(self.results)]
        stalled = 0
        if all(s in old for s in words) and all(r.text in before for r in self.results):
            stalled = 1 + (self.earlier[-1].private or {}).get("stalled", 0)
        patience = self.book.scenario.character.patience
        if stalled > patience:
            return STOP
        return Move(
            " ".join([*words, LAST_CHANCE] if stalled == patience else words),
            private={"stalled": stalled} if stalled else None,
            slip=" ".join(self.slips) or None,
        )


@lru_cache(maxsize=4096)
def _gives_go_ahead(message: str) -> bool:
    return any(_GO_AHEAD.match(s) for s in sentences(message) if not s.endswith("?"))


@lru_cache(maxsize=4096)
def cues_in(message: str) -> frozenset[str]:
    """The keys of `_CUES` that a message shows, such as "handed off" or "wrapping up"."""
    said = sentences(message)
    certain = [s for s in said if not re.search(r"^if\b|\?$|\bnot\b|n't\b", s)]
    return frozenset(
        cue
        for cue, pattern in _CUES.items()
        if any(re.search(pattern, s) for s in (said if cue == "wrapping up" else certain))
    )
