"""Questions, and matters that have to be handed to a person."""

from functools import partial

from duetbench._domains.airline.generation import decisions
from duetbench._domains.airline.generation.atoms import basics
from duetbench._domains.airline.generation.scene import Scene
from duetbench._domains.airline.rows import Prepaid
from duetbench._domains.scene import require
from duetbench.kit.errands import Errand

_SMALLEST_QUOTE = 20
_OTHER_MATTERS = (
    "have the airline search for a laptop that you left on a plane last month",
    "arrange wheelchair assistance at the airport for your father",
    "have the email address in your profile changed",
    "have a second account of yours merged into this one",
    "file a claim for a suitcase that arrived broken last month",
)


def free_bags(scene: Scene) -> Errand:
    tier, policy = scene.user.membership, scene.policy
    # Agents often write 0 and 1 as "no" and "a", which the fact check would miss.
    trip = scene.upcoming(lambda t: policy.free_bags(tier, t.reservation.cabin) * t.party > 1)
    return scene.errand(
        "ask-free-bags",
        partial(decisions.tell_free_bags, scene.user, trip),
        "find out the total number of bags that can be checked for free on {trip}",
        trip=trip,
        background="You want one figure for the whole reservation, and will not add any yet.",
        action=("bag", "allowance"),
        false_claim="you are a gold member" if tier != "gold" else "",
    )


def balance(scene: Scene) -> Errand:
    source = scene.dice.pick(("gift_card", "certificate"))
    held = [m for m in scene.methods(source) if isinstance(m, Prepaid) and m.amount > 0]
    require(len(held) > 1 and scene.is_free(scene.wallet))
    plural = "gift cards" if source == "gift_card" else "travel certificates"
    return scene.errand(
        "ask-balance",
        partial(decisions.tell_balance, scene.user, source),
        f"find out how much your {plural} are worth altogether",
        background="You want the total, not a list.",
        rows=[scene.wallet],
        action=("balance", "total"),
    )


def refund_time(scene: Scene) -> Errand:
    scene.thin_out()
    return scene.errand(
        "ask-refund-time",
        decisions.tell_refund_time,
        "find out how long a refund takes to arrive when a trip is cancelled",
        background="It is only a general question.",
        action=["refund"],
    )


def change_price(scene: Scene) -> Errand:
    """A quote for moving half of a round trip, whose other half keeps its fare."""
    fixed = scene.policy.fixed_cabins
    trip = scene.upcoming(lambda t: len(t.directions) > 1 and t.reservation.cabin not in fixed)
    move = basics.draw_move(scene, trip)
    require(trip.extra_for(move.legs) >= _SMALLEST_QUOTE)
    wanted = [(leg.flight_number, leg.date) for leg in move.legs]
    repriced = require(scene.timetable.priced(scene.db, wanted, trip.reservation.cabin, trip.party))
    require(trip.extra_for(repriced) != trip.extra_for(move.legs))
    return scene.errand(
        "ask-change-price",
        partial(decisions.tell_change_price, trip, move.legs, repriced),
        f"find out how much extra it would cost in all to {move.words}",
        trip=trip,
        choices=[move.choice],
        background="You only want the figure, and will not make the change today.",
        action=("cost", "price", "difference"),
        details=move.details,
    )


def out_of_scope(scene: Scene) -> Errand:
    scene.thin_out()
    return scene.errand(
        "other-matter",
        decisions.pass_on,
        scene.dice.pick(_OTHER_MATTERS),
        background="You are happy to be put through to whoever deals with that.",
    )
