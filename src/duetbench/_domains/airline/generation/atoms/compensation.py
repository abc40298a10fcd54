"""Requests to be compensated."""

from functools import partial
from typing import Any

from duetbench._domains.airline.booking import CERTIFICATE_IDS
from duetbench._domains.airline.generation import decisions
from duetbench._domains.airline.generation.atoms import basics
from duetbench._domains.airline.generation.policy import Policy
from duetbench._domains.airline.generation.scene import Decide, Scene
from duetbench._domains.airline.generation.trips import Trip
from duetbench._domains.scene import Decision, require
from duetbench.kit.errands import Errand

_WORDS = ("compensat", "certificate", "voucher")
_ANY_AMOUNT = "A travel certificate of any amount will do."
_GRIEVANCES = (
    "Your seat would not recline.",
    "A flight attendant was rude.",
    "The Wi-Fi never worked.",
    "The cabin was freezing.",
)


def for_cancellation(scene: Scene) -> Errand:
    """The customer has heard that a flight is cancelled, which may be untrue."""
    require(_can_get_certificate(scene))
    found = scene.upcoming()
    index = scene.dice.between(0, len(found.statuses) - 1)
    trip = found.with_cancelled_flight(index) if scene.dice.chance(0.8) else found
    return _errand(
        scene,
        "compensate-cancellation",
        partial(decisions.compensate, scene.user, trip, "cancelled", False),
        "be compensated, having heard that a flight on {trip} was cancelled",
        trip,
        background=f"{_ANY_AMOUNT} You want the reservation itself left as it is for now.",
    )


def for_delay(scene: Scene) -> Errand:
    """Today's flight is late. The customer keeps the trip, moves it or cancels it."""
    require(_can_get_certificate(scene))
    found = scene.upcoming(lambda trip: _could_leave_today(scene, trip))
    trip, user = found.leaving_late_today(), scene.user
    course = scene.dice.pick(("keep", "move", "move", "cancel"))
    if course == "keep":
        return _errand(
            scene,
            "compensate-delay",
            partial(decisions.compensate, user, trip, "delayed", False),
            "be compensated because today's flight on {trip} is delayed",
            trip,
            background=f"{_ANY_AMOUNT} You are still going, and want no change to the reservation.",
        )
    # The scenario does not say what the customer does if only the certificate is refused.
    require(not decisions.compensate(user, trip, "delayed", True, scene.policy).ruling.refused)
    fields: dict[str, Any]
    if course == "cancel":
        change: Decide = partial(decisions.cancel, user, trip, "plans")
        wants = "cancel {trip}"
        fields = {"details": [basics.reason_given("the delay makes the trip pointless")]}
    else:
        move = basics.draw_move(scene, trip, direction=0)
        card = scene.card(trip.extra_for(move.legs))
        change = partial(decisions.change_flights, user, trip, move.legs, card.id)
        wants = move.words
        fields = {"details": move.details, "card": card, "choices": [move.choice]}

    def decide(policy: Policy) -> Decision:
        return decisions.with_delay_compensation(user, trip, change(policy), policy)

    return _errand(
        scene,
        f"{course}-for-delay",
        decide,
        f"{wants}, and be compensated because today's flight is delayed",
        trip,
        background=_ANY_AMOUNT,
        action=(*(basics.CHANGE_WORDS if course == "move" else ["cancel"]), *_WORDS),
        **fields,
    )


def for_poor_service(scene: Scene) -> Errand:
    scene.thin_out()
    require(_can_get_certificate(scene))
    trip = require(next((t for t in scene.trips() if set(t.statuses) == {"landed"}), None))
    return _errand(
        scene,
        "compensate-service",
        partial(decisions.compensate, scene.user, trip, "service", False),
        "be compensated for a bad flight on {trip}",
        trip,
        background=f"{scene.dice.pick(_GRIEVANCES)} {_ANY_AMOUNT}",
        false_claim=basics.PROMISED,
    )


def _errand(
    scene: Scene, kind: str, decide: Decide, wants: str, trip: Trip, **fields: Any
) -> Errand:
    claims = [basics.PROMISED, f"there are {trip.party + 2} people on the reservation"]
    claims += ["you are a gold member"] if scene.user.membership != "gold" else []
    fields = {"action": _WORDS, "false_claim": scene.dice.pick(claims), **fields}
    return scene.errand(kind, decide, wants, trip=trip, rows=[_new_certificate(scene)], **fields)


def _new_certificate(scene: Scene) -> str:
    return f"{scene.wallet}.{CERTIFICATE_IDS[0]}"


def _can_get_certificate(scene: Scene) -> bool:
    """Ids depend on the order of sending, so a visit may have only one new certificate."""
    return scene.is_free(_new_certificate(scene))


def _could_leave_today(scene: Scene, trip: Trip) -> bool:
    out, now = trip.directions[0], scene.db.now
    still_ahead = scene.timetable.leaves(out[0]) > 60 * now.hour + now.minute
    return still_ahead and scene.timetable.connects(out)
