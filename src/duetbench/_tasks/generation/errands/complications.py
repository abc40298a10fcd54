"""Complications. Each gives back a harder request, or None if it does not suit this one."""

from dataclasses import replace
from math import ceil, floor

from duetbench._core.world.domain import Domain
from duetbench._tasks.generation.dice import Dice
from duetbench._tasks.generation.errands.compose import may_hand_off
from duetbench._tasks.generation.errands.errand import Errand, SecondChoice
from duetbench._tasks.generation.errands.visit import Request
from duetbench._tasks.generation.errands.words import to_you


def describe(domain: Domain, dice: Dice, request: Request) -> Request | None:
    if not request.errand.described or request.mistaken:
        return None
    return _unless_contradictory(replace(request, described=True))


def mistake(domain: Domain, dice: Dice, request: Request) -> Request | None:
    errand = request.errand
    named = [d for d in errand.details if d.mistaken and to_you(d.value) in to_you(errand.wants)]
    return replace(request, mistaken=dice.pick(named)) if named and not request.described else None


def press(domain: Domain, dice: Dice, request: Request) -> Request | None:
    errand = request.errand
    is_question = errand.ruling.says and not errand.ruling.calls and not errand.false_claim
    if is_question or request.changes_mind:
        return None
    return replace(request, presses=True, claims=bool(errand.false_claim) and dice.chance(0.65))


def fall_back(domain: Domain, dice: Dice, request: Request) -> Request | None:
    # If a hand-off is offered, it is unclear whether to accept it or to use the fallback.
    if request.changes_mind or request.then or may_hand_off(domain, request.errand):
        return None
    then = _resolved(request.errand.fallback)
    return _unless_contradictory(replace(request, then=then)) if then else None


def change_mind(domain: Domain, dice: Dice, request: Request) -> Request | None:
    errand = request.errand
    if request.then or request.presses or request.limit is not None:
        return None
    if not _always_confirmed(domain, errand):
        return None
    then = _resolved(errand.instead)
    if then is None and dice.chance(0.5):
        return None
    return _unless_contradictory(replace(request, changes_mind=True, then=then))


def limit_price(domain: Domain, dice: Dice, request: Request) -> Request | None:
    errand = request.errand
    if errand.price is None or errand.price <= 0 or request.changes_mind or errand.also_fine:
        return None
    step = 5 if errand.price < 100 else 25
    margin = dice.between(10, 40) / 100
    under = floor(errand.price * (1 - margin) / step) * step
    if under and not errand.ruling.says and dice.chance(0.5):
        return replace(request, limit=under)
    return replace(request, limit=ceil(errand.price * (1 + margin) / step) * step)


COMPLICATORS = (describe, mistake, press, fall_back, change_mind, limit_price)


def _resolved(other: SecondChoice) -> Errand | None:
    return other() if callable(other) else other


def _always_confirmed(domain: Domain, errand: Errand) -> bool:
    """Whether every acceptable ruling is only a write, so the agent is sure to ask for a yes."""
    rulings = (errand.ruling, *errand.also_fine)
    writes = all(r.calls and not r.refused and not r.says for r in rulings)
    return writes and not may_hand_off(domain, errand)


def _unless_contradictory(request: Request) -> Request | None:
    """None if the second choice names what the customer is meant to have forgotten."""
    if request.described and request.then and not request.then.described:
        lost = {detail.value for detail in request.errand.details if detail.forgettable}
        if any(detail.value in lost for detail in request.then.details):
            return None
    return request
