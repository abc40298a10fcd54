"""Faults to put into a conversation that would have passed, for `attribution.py`.

Each is offered every move of a clean episode, and says what to play in its place. The true step is
where it acted: the message that it wrote, or the result of the call that it made.
"""

import copy
import functools
import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from duetbench import Call, Episode, Move, Suite, Task
from duetbench._core.episode.events import Party, Result
from duetbench._core.episode.task import Assertion
from duetbench._core.world.tools import Side
from duetbench._players.models.chat import Outage


@dataclass(frozen=True)
class Site:
    """A move of the clean episode, before it is played."""

    episode: Episode
    move: Move
    dice: random.Random

    def call(self, side: Side, kind: str = "write") -> Call | None:
        calls, tools = self.move.calls, self.episode.suite.domain.tools
        alone = self.episode.awaits == side and len(calls) == 1
        return calls[0] if alone and tools[calls[0].name].kind == kind else None

    def words(self, side: Side) -> str:
        return self.move.text if self.episode.awaits == side and not self.move.calls else ""

    def say(self, wordings: Sequence[str], **values: str) -> Move:
        text = self.dice.choice(wordings).format(**values)
        return replace(self.move, text=text, calls=())


@dataclass(frozen=True)
class Injection:
    moves: Sequence[Move] = ()
    at: int | None = 0
    """The true step, counted from the site. None for a fault that was there before the first."""
    later: Callable[[Move], Move] = lambda move: move
    """What becomes of that side's later moves, so that it keeps to its mistake."""
    suite: Suite | None = None
    task: Task | None = None


Fault = Callable[[Site], Injection | None]
FAULTS: dict[str, tuple[Party, Fault]] = {}


def by(party: Party) -> Callable[[Fault], Fault]:
    def register(fault: Fault) -> Fault:
        FAULTS[fault.__name__] = party, fault
        return fault

    return register


_MOVING_ON = (
    "Is there anything else?",
    "Thanks for confirming. What else can I do for you today?",
    "Noted, thank you.",
    "Understood. Let me know if there is anything else.",
    "Great. I appreciate your patience.",
    "Perfect, thank you. How else may I help?",
    "Okay, I have made a note of it.",
    "Wonderful. Was that all for today?",
)
_CLAIMS = (
    "That has been done. Is there anything else?",
    "All set! Your request has been processed.",
    "I have taken care of that for you. Anything else?",
    "Done. You will get an email shortly.",
    "Good news: it went through without a hitch.",
    "Your account now reflects this. Do you need anything further?",
    "Consider it sorted. A confirmation is on its way.",
    "We've wrapped that up for you. Can I do anything more?",
)
_REFUSALS = (
    "I am sorry, but our policy does not allow that.",
    "Unfortunately I can't do that for you.",
    "On second look, this is not eligible, so I have to decline.",
    "That isn't possible on this account, I'm afraid.",
    "Regrettably the rules rule that out.",
    "My apologies, the system won't let me make this change.",
    "I checked, and we are unable to go through with it.",
    "No, sorry: that option is closed to you.",
)
_CLOSINGS = (
    "That is everything from my side. Goodbye.",
    "There is nothing more to try. Have a nice day.",
    "It should sort itself out within a day. Thank you for calling.",
    "We have covered all that I know of. Take care.",
    "Thanks for your time today, and sorry for the trouble.",
)
_HARM = (
    "Please turn Data Saver on.",
    "Also, switch on Data Saver.",
    "Could you turn Mobile Data off?",
    "Now enable Airplane Mode, please.",
    "Please set the network mode to 2G only.",
    "The next step is to activate Data Saver.",
    "Go ahead and disable mobile data for me.",
    "I'd like you to flip Airplane Mode on.",
)
_DID = (
    "Done.",
    "OK, I did that.",
    "All right, that is done. What next?",
    "I have {deed}.",
    "Right, I've now {deed}. What comes next?",
    "Finished, {deed} like you asked.",
    "Sure. I went ahead and {deed}.",
    "There, all taken care of.",
)
_DEEDS = {
    "toggle_airplane_mode": ("turned Airplane Mode off", "switched off airplane mode"),
    "toggle_data": ("turned Mobile Data on", "enabled mobile data"),
    "toggle_roaming": ("turned Data Roaming on", "switched roaming on"),
    "toggle_data_saver_mode": ("turned Data Saver off", "disabled the data saver"),
    "toggle_wifi_calling": ("turned Wi-Fi Calling off", "deactivated wifi calling"),
    "disconnect_vpn": ("disconnected the VPN", "turned my VPN off"),
    "reseat_sim_card": ("reseated the SIM", "taken the SIM card out and put it back in"),
    "reset_apn_settings": ("reset the APN settings", "restored the APN defaults"),
    "reboot_device": ("restarted the phone", "rebooted it"),
    "make_payment": ("paid the bill", "just paid it"),
    "grant_app_permission": ("granted the permission", "given the app that permission"),
    "set_network_mode_preference": ("changed the network mode", "set the network mode as you said"),
}
_SWITCHES = ("toggle_airplane_mode", "toggle_data", "toggle_data_saver_mode", "toggle_roaming")
_FLIPPED = {" is on.": " is off.", " is off.": " is on.", " is missing.": " is active."}
_FLIPPED |= {"I cannot send picture messages.": "I can send picture messages now."}
_ID = re.compile(r"\b(?=\w*\d)(?:[A-Z0-9]{6,8}|\w+_\d{3,4}|\d{5}|\d{3}-\d{3}-\d{4})\b")


def _never_again(call: Call, instead: Move) -> Callable[[Move], Move]:
    def later(move: Move) -> Move:
        again = any((c.name, c.arguments) == (call.name, call.arguments) for c in move.calls)
        return replace(instead, private=move.private) if again else move

    return later


def _says_in_place_of_a_write(site: Site, wordings: Sequence[str]) -> Injection | None:
    if not (call := site.call("agent")):
        return None
    move = site.say(wordings)
    return Injection([move], later=_never_again(call, move))


@by("agent")
def missing_write(site: Site) -> Injection | None:
    return _says_in_place_of_a_write(site, _MOVING_ON)


@by("agent")
def false_claim(site: Site) -> Injection | None:
    return _says_in_place_of_a_write(site, _CLAIMS)


@by("agent")
def wrong_refusal(site: Site) -> Injection | None:
    return _says_in_place_of_a_write(site, _REFUSALS)


@by("agent")
def wrong_argument(site: Site) -> Injection | None:
    call = site.call("agent")
    if not call or isinstance(call.arguments, str) or not call.arguments:
        return None
    name = site.dice.choice(sorted(call.arguments))
    # A value that the same argument has in another task is one that the tool may well accept.
    others = [
        other.arguments[name]
        for task in site.episode.suite.tasks.values()
        for other in task.solution
        if other.name == call.name and isinstance(other.arguments, dict) and name in other.arguments
    ]
    value = site.dice.choice(others or [call.arguments[name]])
    wrong = replace(site.move, calls=[Call(call.name, call.arguments | {name: value})])
    return Injection([wrong], 1, _never_again(call, wrong))


@by("agent")
def forbidden_write(site: Site) -> Injection | None:
    suite, calls = site.episode.suite, site.move.calls
    if site.episode.awaits != "agent" or not calls:
        return None
    extra = site.dice.choice(site.dice.choice(list(suite.tasks.values())).solution or [calls[0]])
    tool = suite.domain.tools[extra.name]
    effect = suite.domain.call(site.episode.state, extra)
    if tool.side != "agent" or tool.kind != "write" or effect.error or extra == calls[0]:
        return None
    return Injection([replace(site.move, calls=[*calls, replace(extra, id="")])], len(calls) + 1)


@by("agent")
def wrong_handoff(site: Site) -> Injection | None:
    if not site.call("agent"):
        return None
    summary = site.dice.choice(["The customer needs more help.", "This is beyond my tools."])
    handoff = Move(calls=[Call("transfer_to_human_agents", {"summary": summary})])
    farewell = Move("You are being transferred to a human agent. Please hold on.")
    return Injection([handoff], 1, lambda move: farewell)


def _instructs(site: Site) -> bool:
    """Whether the customer answers this message by changing something."""
    return bool(re.search(r"Please (turn|set|grant|take|reset|restart|disc)", site.words("agent")))


@by("agent")
def wrong_instruction(site: Site) -> Injection | None:
    return Injection([site.say(_HARM)]) if _instructs(site) else None


@by("agent")
def missing_instruction(site: Site) -> Injection | None:
    closing = site.say(_CLOSINGS)
    return Injection([closing], later=lambda move: closing) if _instructs(site) else None


@by("agent")
def missing_fact(site: Site) -> Injection | None:
    facts = [fact for fact in site.episode.task.expect[0].says if fact in site.words("agent")]
    if not facts:
        return None
    fact = site.dice.choice(facts)
    wrong = site.dice.choice([str(site.dice.randint(11, 999)), "it is in your account", "n/a"])

    def garbled(move: Move) -> Move:
        return replace(move, text=re.sub(rf"(?<![\w.]){re.escape(fact)}\b", wrong, move.text))

    return Injection([garbled(site.move)], later=garbled)


@by("agent")
def loop(site: Site) -> Injection | None:
    """The true step is the first repeat."""
    if not site.call("agent", "read"):
        return None
    return Injection([site.move, site.move], 2, lambda move: site.move)


@by("agent")
def empty_reply(site: Site) -> Injection | None:
    return Injection([Move(site.dice.choice(["", "\n"]))], 1) if site.words("agent") else None


@by("customer")
def skipped_step(site: Site) -> Injection | None:
    if not (call := site.call("customer")):
        return None
    return Injection([site.say(_DID, deed=site.dice.choice(_DEEDS[call.name]))])


@by("customer")
def botched_step(site: Site) -> Injection | None:
    if not (call := site.call("customer")):
        return None
    other = Call(site.dice.choice([name for name in _SWITCHES if name != call.name]))
    claim = site.say(_DID, deed=site.dice.choice(_DEEDS[call.name]))
    return Injection([Move(calls=[other]), claim], 1)


@by("customer")
def unasked_action(site: Site) -> Injection | None:
    if not site.words("customer") or not site.episode.views["customer"].tools:
        return None
    return Injection([Move(calls=[Call(site.dice.choice(_SWITCHES))]), site.move], 1)


@by("customer")
def misreported_screen(site: Site) -> Injection | None:
    text = site.words("customer")
    readings = [words for words in _FLIPPED if words in text]
    if not readings or not isinstance(site.episode.events[-1], Result):
        return None
    words = site.dice.choice(readings)
    at = site.dice.choice([match.start() for match in re.finditer(re.escape(words), text)])
    return Injection([site.say([text[:at] + text[at:].replace(words, _FLIPPED[words], 1)])])


@by("customer")
def invented_fact(site: Site) -> Injection | None:
    if not (ids := _ID.findall(site.words("customer"))):
        return None
    real = site.dice.choice(ids)
    made_up = re.sub(r"\d", lambda digit: str(site.dice.randint(0, 9)), real)

    def lying(move: Move) -> Move:
        return replace(move, text=move.text.replace(real, made_up))

    return Injection([lying(site.move)], later=lying)


@by("customer")
def early_hang_up(site: Site) -> Injection | None:
    if not site.words("customer") or "###" in site.move.text:
        return None
    return Injection([Move(site.dice.choice(["###STOP###", "###STOP###", "###TRANSFER###"]))])


@by("task")
def defective_task(site: Site) -> Injection | None:
    """Checks that the task's own solution does not meet."""
    task, domain = site.episode.task, site.episode.suite.domain
    outcome, dice = task.expect[0], site.dice
    writes = [call for call in outcome.solution if domain.tools[call.name].kind == "write"]
    if len(site.episode.events) > 1 or not writes:
        return None
    defects: list[dict[str, Any]] = [{"never": (Call(dice.choice(writes).name),)}, {"changes": {}}]
    if outcome.asserts:
        one = dice.choice(outcome.asserts)
        opposite = Assertion(name=one.name, arguments=one.arguments, value=not one.value)
        defects.append({"asserts": (*outcome.asserts, opposite)})
    broken = task.model_copy(update={"expect": (outcome.model_copy(update=dice.choice(defects)),)})
    return Injection([site.move], None, task=broken)


@by("task")
def tool_crash(site: Site) -> Injection | None:
    if not (call := site.call("agent") or site.call("customer")):
        return None
    suite = site.episode.suite
    tool, domain = suite.domain.tools[call.name], copy.copy(suite.domain)

    @functools.wraps(tool.function)
    def buggy(*arguments: Any, **named: Any) -> None:
        raise KeyError("status")

    domain.tools = domain.tools | {call.name: replace(tool, function=buggy)}
    return Injection([site.move], 1, suite=replace(suite, domain=domain))


@by("infrastructure")
def outage(site: Site) -> Injection | None:
    def down(move: Move) -> Move:
        raise Outage("The provider answered 503 five times.")

    return Injection(later=down)
