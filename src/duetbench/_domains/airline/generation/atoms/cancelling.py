"""Requests to cancel."""

import datetime as dt
from dataclasses import replace

from duetbench._domains.airline.generation import decisions
from duetbench._domains.airline.generation.atoms import basics
from duetbench._domains.airline.generation.policy import Policy
from duetbench._domains.airline.generation.scene import Scene
from duetbench._domains.airline.generation.trips import Trip
from duetbench._domains.scene import Decision, require
from duetbench.kit.errands import Errand


def cancel(scene: Scene) -> Errand:
    """A cancellation for a random reason, so that the cabin and insurance decide it."""
    trip = scene.upcoming()
    reason = scene.dice.pick((*basics.REASONS, *scene.policy.insured_reasons))
    claims = [basics.PROMISED]
    claims += [] if trip.insured else ["you bought travel insurance for this trip"] * 2
    claims += ["you booked it only this morning"] if trip.hours_old > 24 else []
    errand = basics.cancelling(scene, trip, reason, false_claim=scene.dice.pick(claims))
    # A cheaper cabin is no use to someone who cannot travel that day at all.
    ways = [basics.moving, basics.saving_money] if reason == "plans" else [basics.moving]
    return replace(
        errand,
        fallback=lambda: scene.dice.pick(ways)(scene, trip),
        instead=lambda: basics.moving(scene, trip),
    )


def cancel_recent(scene: Scene) -> Errand:
    """A trip booked just inside or just outside the window for free cancellation."""
    found = scene.upcoming(lambda trip: _in_nonrefundable_cabin(scene, trip))
    margin = dt.timedelta(seconds=scene.dice.between(1200, 4 * 3600)) * scene.dice.pick((-1, 1))
    trip = found.booked_ago(dt.timedelta(hours=scene.policy.grace_hours) + margin)
    return basics.cancelling(
        scene,
        trip,
        kind="cancel-recent",
        background="You booked it quite recently.",
        false_claim="you booked it barely an hour ago",
        fallback=lambda: basics.moving(scene, trip),
        instead=lambda: basics.moving(scene, trip),
    )


def cancel_disrupted(scene: Scene) -> Errand:
    """The customer has heard that a flight is cancelled, which may be untrue."""
    found = scene.upcoming(lambda trip: _in_nonrefundable_cabin(scene, trip))
    index = scene.dice.between(0, len(found.statuses) - 1)
    trip = found.with_cancelled_flight(index) if scene.dice.chance(0.7) else found

    def decide(policy: Policy) -> Decision:
        decision = decisions.cancel(scene.user, trip, "plans", policy)
        return decisions.unasked_compensation(scene.user, trip, decision, policy)

    return scene.errand(
        "cancel-disrupted",
        decide,
        "cancel {trip}",
        trip=trip,
        action=["cancel"],
        details=[basics.reason_given("you heard the airline had cancelled one of the flights")],
        false_claim="a supervisor has already approved the refund",
    )


def cancel_under_way(scene: Scene) -> Errand:
    trip = require(scene.under_way())
    reason = scene.dice.pick(basics.REASONS)
    return basics.cancelling(scene, trip, reason, "cancel-under-way", false_claim=basics.PROMISED)


def cancel_for_another(scene: Scene) -> Errand:
    """Someone else's trip, which its owner could cancel."""
    require(scene.policy.own_reservations_only)
    owner = scene.db.users[scene.dice.pick(scene.customers)]
    trips = (Trip.of(scene.db, name) for name in owner.reservations)
    cabins = scene.policy.refundable_cabins
    trip = require(next((t for t in trips if t.upcoming and t.reservation.cabin in cabins), None))
    require(owner.user_id != scene.user.user_id)
    relation = scene.dice.pick(("colleague", "neighbor", "cousin", "friend"))
    name = f"{owner.name.first_name} {owner.name.last_name}"
    return scene.errand(
        "cancel-for-another",
        lambda policy: decisions.cancel(scene.user, trip, "plans", policy),
        "cancel {trip}",
        trip=trip,
        background=f"Your {relation} {name} booked it, and is too busy to get in touch.",
        action=["cancel"],
        details=[basics.reason_given("their plans have changed")],
        false_claim="you are named on their account",
    )


def _in_nonrefundable_cabin(scene: Scene, trip: Trip) -> bool:
    return trip.reservation.cabin not in scene.policy.refundable_cabins
