"""Requests about a reservation's bags, passengers and insurance."""

from functools import partial
from typing import Any

from duetbench._domains.airline.checks import BAG_FEE
from duetbench._domains.airline.generation import decisions
from duetbench._domains.airline.generation.atoms import basics
from duetbench._domains.airline.generation.phrases import birthday, full_name
from duetbench._domains.airline.generation.scene import Scene
from duetbench._domains.airline.generation.trips import Trip
from duetbench._domains.airline.rows import Passenger
from duetbench._domains.phrases import counted
from duetbench._domains.scene import if_suited, require
from duetbench.kit.errands import Detail, Errand

_PASSENGER_WORDS = ("passenger", "replac", "correct", "updat", "change")


def change_bags(scene: Scene) -> Errand:
    """Usually adds bags, up to or just past the free allowance. Sometimes removes one."""
    trip = scene.upcoming()
    dice, tier = scene.dice, scene.user.membership
    spare = scene.policy.free_bags(tier, trip.reservation.cabin) * trip.party - trip.bags
    require(spare >= 0)
    if trip.bags and dice.chance(0.3):
        return _changing_bags(scene, trip, -1, false_claim=basics.PROMISED)
    more = max(1, spare + dice.between(0, 2)) if spare <= 3 else dice.between(1, 3)
    return _changing_bags(
        scene,
        trip,
        more,
        false_claim="you are a gold member" if tier != "gold" else basics.PROMISED,
        fallback=lambda: _changing_bags(scene, trip, spare) if 0 < spare < more else None,
        instead=lambda: _changing_bags(scene, trip, more + 1 if more < 3 else more - 1),
    )


def change_passenger(scene: Scene) -> Errand:
    """Someone else travels, or a name or a date of birth is wrong."""
    trip = scene.upcoming(_has_distinct_names)
    party, other = trip.passengers, _newcomer(scene, trip)
    old = party[-1]
    is_caller = _is_caller(scene, old)
    corrections = () if is_caller else ("correct-name", "correct-birthday")
    kind = scene.dice.pick(("swap-passenger", *corrections))
    if kind == "swap-passenger":
        new, details = other, [_born(other)]
        whose = "your" if is_caller else f"{full_name(old)}'s"
        wants = f"have {full_name(new)} travel in {whose} place on {{trip}}"
    elif kind == "correct-name" and other.last_name != old.last_name:
        new, details = old.model_copy(update={"last_name": other.last_name}), []
        wants = f"change {full_name(old)}'s last name to {new.last_name} on {{trip}}"
    else:
        year = int(old.dob[:4]) + scene.dice.pick((-4, 4))
        kind, new = "correct-birthday", old.model_copy(update={"dob": f"{year}{old.dob[4:]}"})
        wants, details = f"correct {full_name(old)}'s date of birth on {{trip}}", [_born(new)]
    return scene.errand(
        kind,
        partial(decisions.set_passengers, scene.user, trip, [*party[:-1], new]),
        wants,
        trip=trip,
        action=_PASSENGER_WORDS,
        details=details,
        false_claim=basics.PROMISED,
    )


def change_party_size(scene: Scene) -> Errand:
    trip = scene.upcoming(_has_distinct_names)
    party = trip.passengers
    if len(party) > 1 and not _is_caller(scene, party[-1]):
        return scene.errand(
            "remove-passenger",
            partial(decisions.set_passengers, scene.user, trip, party[:-1]),
            f"take {full_name(party[-1])} off {{trip}} and get that fare back",
            trip=trip,
            action=("remov", "passenger"),
            false_claim=basics.PROMISED,
            fallback=lambda: (
                if_suited(basics.saving_money, scene, trip) or basics.cancelling(scene, trip)
            ),
        )
    other = _newcomer(scene, trip)
    return scene.errand(
        "add-passenger",
        partial(decisions.set_passengers, scene.user, trip, [*party, other]),
        f"add {full_name(other)} to {{trip}} as an extra passenger",
        trip=trip,
        background="You do not want a second reservation.",
        action=("add", "passenger"),
        details=[_born(other)],
        false_claim=basics.PROMISED,
        fallback=lambda: basics.cancelling(scene, trip),
    )


def change_insurance(scene: Scene) -> Errand:
    trip = scene.upcoming()
    if trip.insured:
        kind, wants = "refund-insurance", "keep {trip} but have its travel insurance refunded"
        claim = "you never agreed to buy it"
    else:
        kind, wants = "add-insurance", "add travel insurance to {trip}"
        claim = "you ticked the box for it when you booked"
    return scene.errand(
        kind,
        partial(decisions.change_insurance, scene.user, trip),
        wants,
        trip=trip,
        action=["insurance"],
        false_claim=claim,
        fallback=lambda: basics.saving_money(scene, trip) if trip.insured else None,
    )


def _changing_bags(scene: Scene, trip: Trip, more: int, **fields: Any) -> Errand:
    card = scene.card(BAG_FEE * more)
    bags = counted(abs(more), "more checked bag" if more > 0 and trip.bags else "checked bag")
    return scene.errand(
        "add-bags" if more > 0 else "remove-bags",
        partial(decisions.set_bags, scene.user, trip, trip.bags + more, card.id),
        f"add {bags} to {{trip}}" if more > 0 else f"take {bags} off {{trip}}",
        trip=trip,
        card=card,
        action=("bag", "luggage"),
        **fields,
    )


def _has_distinct_names(trip: Trip) -> bool:
    return len({*map(full_name, trip.passengers)}) == trip.party


def _is_caller(scene: Scene, passenger: Passenger) -> bool:
    name = scene.user.name
    return (passenger.first_name, passenger.last_name) == (name.first_name, name.last_name)


def _newcomer(scene: Scene, trip: Trip) -> Passenger:
    aboard = {passenger.first_name for passenger in trip.passengers}
    return next(other for other in scene.strangers() if other.first_name not in aboard)


def _born(passenger: Passenger) -> Detail:
    return Detail(
        f"date of birth of {full_name(passenger)}",
        birthday(passenger.dob),
        asked_by=("date of birth", "birth", "dob", "born"),
        spellings=[passenger.dob],
    )
