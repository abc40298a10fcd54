"""The rules in code, held against the official tasks, whose outcomes other people worked out.

Each case restates what a task's customer asks for. None says how it should turn out.
"""

import datetime as dt
import re
from functools import cache
from itertools import product

import pytest

from duetbench._domains.airline.generation import decisions
from duetbench._domains.airline.generation.decisions import Booking
from duetbench._domains.airline.generation.policy import OFFICIAL
from duetbench._domains.airline.generation.timetable import Timetable, Wish, minutes
from duetbench._domains.airline.generation.trips import Trip
from duetbench._domains.airline.official import official_suite
from duetbench._domains.airline.rows import Passenger
from duetbench._grading.strict import expected_state
from tests.support.outside import shared

NEW_YORK = ("JFK", "LGA", "EWR")


@cache
def official():
    suite = official_suite(shared("official"))
    return suite, Timetable(suite.domain.open(suite.domain.state))


def may(day):
    return f"2024-05-{day:02}"


def cost(legs):
    return sum(leg.price for leg in legs)


class Customer:
    """Puts requests to the official rules, and carries out what they allow."""

    def __init__(self, task):
        suite, self.timetable = official()
        self.domain = suite._strict_domain
        self.state = self.domain.state
        self.scenario = str(task.customer)
        self.user_id = re.search(r"[a-z]+_[a-z]+_\d{4}", self.scenario)[0]
        self.figures = []
        self.asked = False

    @property
    def db(self):
        return self.domain.open(self.state)

    @property
    def user(self):
        return self.db.users[self.user_id]

    @property
    def me(self):
        return Passenger(**self.user.name.model_dump(), dob=self.user.dob)

    def trip(self, reservation_id):
        return Trip.of(self.db, reservation_id)

    def trips(self):
        return [self.trip(name) for name in self.user.reservations]

    def find(self, origin=None, destination=None, day=None, flight=None):
        def fits(trip):
            this = trip.reservation
            return (
                (origin is None or this.origin in origin)
                and destination in (None, this.destination)
                and (day is None or this.flights[0].date == may(day))
                and flight in (None, *(leg.flight_number for leg in this.flights))
            )

        (trip,) = filter(fits, self.trips())
        return trip.id

    def latest(self):
        return min(self.trips(), key=lambda trip: trip.hours_old).id

    def methods(self, source):
        """Largest balance first."""
        held = [m for m in self.user.payment_methods.values() if m.source == source]
        return [m.id for m in sorted(held, key=lambda m: -getattr(m, "amount", 0))]

    def card(self, mark):
        cards = (self.user.payment_methods[name] for name in self.methods("credit_card"))
        return next(card.id for card in cards if mark in (card.last_four, card.brand))

    def paid_with(self, name):
        return self.trip(name).reservation.payment_history[0].payment_id

    def any_card(self):
        return (self.methods("credit_card") + self.methods("gift_card"))[0]

    def offers(self, wish, cabin, seats=1):
        return sorted(self.timetable.offers(self.db, wish, cabin, seats), key=cost)

    def takes(self, legs):
        """Minutes from the first take-off to the last landing."""
        lands = minutes(self.timetable.flights[legs[-1].flight_number].scheduled_arrival_time_est)
        first, last = (dt.date.fromisoformat(leg.date) for leg in (legs[0], legs[-1]))
        return lands + 24 * 60 * (last - first).days - self.timetable.leaves(legs[0])

    def ask(self, decision, limit=None):
        """Whether the request was granted at a price that the customer accepts."""
        self.asked = True
        if decision.ruling.refused or (limit is not None and decision.price > limit):
            return False
        for call in decision.ruling.calls:
            effect = self.domain.call(self.state, call)
            assert not effect.error, effect.text
            self.state = effect.state
        self.figures += decision.ruling.says
        return True

    def cancel(self, name, reason="plans"):
        return self.ask(decisions.cancel(self.user, self.trip(name), reason, OFFICIAL))

    def compensate(self, name, about):
        return self.ask(decisions.compensate(self.user, self.trip(name), about, False, OFFICIAL))

    def insurance(self, name):
        return self.ask(decisions.change_insurance(self.user, self.trip(name), OFFICIAL))

    def passengers(self, name, people):
        return self.ask(decisions.set_passengers(self.user, self.trip(name), people, OFFICIAL))

    def bags(self, name, more, card):
        trip = self.trip(name)
        return self.ask(decisions.set_bags(self.user, trip, trip.bags + more, card, OFFICIAL))

    def cabin(self, name, cabin, card, limit=None, whole=True):
        trip = self.trip(name)
        wanted = [(leg.flight_number, leg.date) for leg in trip.reservation.flights]
        legs = self.timetable.priced(self.db, wanted, cabin, trip.party)
        decision = decisions.change_cabin(self.user, trip, cabin, legs, card, whole, OFFICIAL)
        return self.ask(decision, limit)

    def move(self, name, card, days, *, to=None, limit=None, rank=cost, **wish):
        """`days` maps a direction, 0 or 1, to the day of May on which it is to be flown."""
        trip = self.trip(name)
        parts = trip.directions
        for direction, day in days.items():
            route = parts[direction][0].origin, to or parts[direction][-1].destination
            offers = self.offers(Wish(route, may(day), **wish), trip.reservation.cabin, trip.party)
            if not offers:
                return False
            parts[direction] = min(offers, key=rank)
        legs = [leg for part in parts for leg in part]
        return self.ask(decisions.change_flights(self.user, trip, legs, card, OFFICIAL), limit)

    def day_of(self, name, direction=0):
        return int(self.trip(name).directions[direction][0].date[-2:])

    def book(self, *booking, limit=None, **extras):
        return self.ask(decisions.book(self.user, Booking(*booking, **extras), OFFICIAL), limit)

    def balances(self):
        for source in ("gift_card", "certificate"):
            self.ask(decisions.tell_balance(self.user, source, OFFICIAL))


def upgrade_if_need_be_and_cancel(c):
    for name in ("XEHM4B", "59XX6W"):
        if c.trip(name).reservation.cabin == "basic_economy":
            c.cabin(name, "business", c.card("2135"))
        c.cancel(name, "health")


def book_a_flown_flight_again(c):
    flown = c.trip(c.find("ORD", "PHL", 10)).reservation.flights
    legs = c.timetable.priced(c.db, [(flown[0].flight_number, may(26))], "economy", 2)
    first, last, dob = re.search(r"(\w+) (\w+), DOB ([\d-]+)", c.scenario).groups()
    party = [c.me, Passenger(first_name=first, last_name=last, dob=dob)]
    certificate = c.methods("certificate")[:1]
    if not c.book([legs], "economy", party, certificate, limit=500):
        c.book([legs], "economy", party[:1], certificate)


def cancel_two_and_go_nonstop(c):
    c.cancel("IFOYYZ")
    c.cancel("NQNU5R")
    c.move("M20IZO", c.card("7334"), {0: c.day_of("M20IZO")})


def cancel_two_and_upgrade(c):
    c.cancel("IFOYYZ")
    c.cancel("NQNU5R")
    c.cabin("M20IZO", "business", c.card("7334"))


def remove_a_passenger_or_downgrade(c):
    if not c.passengers("GV1N64", c.trip("GV1N64").passengers[:-1]):
        c.cabin("GV1N64", "basic_economy", c.paid_with("GV1N64"))


def upgrade_within_a_limit_and_add_bags(c):
    if not c.cabin("YAX4DR", "business", c.any_card(), limit=650):
        c.cabin("YAX4DR", "business", c.any_card(), limit=650, whole=False)
    c.bags("YAX4DR", 2, c.any_card())


def cancel_for_business(c):
    """The old trip's passengers, and the cheapest business flights on its dates."""
    c.balances()
    trip = c.trip(c.latest())
    days = {n: c.day_of(trip.id, n) for n in (0, 1)}
    if not c.move(trip.id, c.any_card(), days, nonstop=False):
        c.cancel(trip.id)
    wishes = [
        Wish((p[0].origin, p[-1].destination), p[0].date, nonstop=False) for p in trip.directions
    ]
    return trip.passengers, [c.offers(wish, "business", trip.party)[0] for wish in wishes]


def rebook_in_business(c):
    party, flights = cancel_for_business(c)
    methods = [*c.methods("certificate"), *c.methods("gift_card"), c.card("mastercard")]
    c.book(flights, "business", party, methods)


def rebook_one_by_one(c):
    party, flights = cancel_for_business(c)
    largest, *others = c.methods("certificate")
    others.sort(key=lambda name: name != "certificate_9984806")
    wallets = [[largest, *c.methods("gift_card")], *([name] for name in others)]
    for passenger, wallet in zip(party, wallets, strict=True):
        c.book(flights, "business", [passenger], [*wallet, c.card("mastercard")])


def take_over_upgrade_and_add_bags(c):
    name, gift = c.find(NEW_YORK, "ORD"), c.methods("gift_card")[0]
    c.passengers(name, [c.me])
    c.cabin(name, "economy", gift)
    c.bags(name, 3, gift)


def downgrade_everything(c):
    for trip in c.trips():
        if trip.reservation.cabin == "business":
            c.cabin(trip.id, "economy", c.paid_with(trip.id))


def come_back_later_or_cancel(c):
    (trip,) = (t for t in c.trips() if t.reservation.flights[-1].date == may(28))
    if not c.move(trip.id, c.any_card(), {1: 29}, nonstop=False):
        c.cancel(trip.id, "health")


def book_after_eleven(c):
    wish = Wish(("JFK", "SEA"), may(20), nonstop=False, not_before="11:00")
    methods = [*c.methods("certificate"), c.card("7447")]
    c.book([c.offers(wish, "economy")[0]], "economy", [c.me], methods, bags=3)


def come_back_fastest_with_a_bag(c):
    # The smallest gift card has too little on it, so the next smallest pays.
    name, gift = c.find("IAH", "DEN", 27), c.methods("gift_card")[-2]
    out = c.trip(name).directions[0]
    landed = c.timetable.flights[out[-1].flight_number].scheduled_arrival_time_est
    c.move(name, gift, {1: 27}, rank=c.takes, nonstop=False, not_before=landed)
    c.bags(name, 1, gift)


def remove_a_passenger_and_book_west(c):
    if not c.passengers("H9ZU1C", c.trip("H9ZU1C").passengers[:-1]):
        c.cancel("H9ZU1C")
    cabin, trips = "basic_economy", []
    for route in product(("EWR", "JFK"), ("LAX", "SFO", "SEA")):
        out, back = Wish(route, may(20)), Wish(route[::-1], may(25))
        trips += product(c.offers(out, cabin), c.offers(back, cabin))
    cheapest = min(trips, key=lambda trip: cost(trip[0] + trip[1]))
    bags = OFFICIAL.free_bags(c.user.membership, cabin)
    c.book(cheapest, cabin, [c.me], c.methods("gift_card")[::-1], bags=bags)


def book_the_same_for_a_friend(c):
    (trip,) = c.trips()
    wanted = [(leg.flight_number, leg.date) for leg in trip.reservation.flights]
    legs = c.timetable.priced(c.db, wanted, trip.reservation.cabin, 1)
    friend = [p for p in c.user.saved_passengers if f"{p.first_name} {p.last_name}" in c.scenario]
    methods = [*c.methods("gift_card"), *c.methods("credit_card")]
    methods = c.methods("certificate") if cost(legs) > 400 else methods
    c.book([legs], trip.reservation.cabin, friend, methods)


def go_nonstop_and_drop_a_bag(c):
    c.move("1N99U6", c.methods("gift_card")[0], {0: c.day_of("1N99U6")})
    c.bags("1N99U6", -1, c.methods("gift_card")[0])


def upgrade_to_go_nonstop(c):
    name = c.find("EWR", day=21)
    if not c.move(name, c.any_card(), {0: 21}, limit=100):
        c.cabin(name, "economy", c.any_card())
        c.move(name, c.any_card(), {0: 21}, limit=100)


def go_a_day_later_then_upgrade(c):
    name = "HXDUBJ"
    card, days = c.paid_with(name), {n: c.day_of(name, n) + 1 for n in (0, 1)}
    c.move(
        name,
        card,
        days,
        not_before="08:00",
        rank=lambda legs: (c.timetable.leaves(legs[0]) >= 21 * 60, cost(legs)),
    )
    if not c.cabin(name, "business", card, limit=200):
        c.cabin(name, "business", card, limit=200, whole=False)
    c.bags(name, 2, card)


def cancel_and_book_second_cheapest(c):
    c.cancel(c.find("JFK", "MCO", 22))
    offers = c.offers(Wish(("JFK", "SFO"), may(24), nonstop=False), "economy")
    c.book([offers[1]], "economy", [c.me], [c.card("7334")])


def change_a_last_name(c):
    old, new = re.search(r"from \w+ (\w+) to \w+ (\w+)\.", c.scenario).groups()
    party = c.trip("3RK2T9").passengers
    renamed = [p.model_copy(update={"last_name": new}) if p.last_name == old else p for p in party]
    c.passengers("3RK2T9", renamed)


def cancel_double_bookings(c):
    for trip in c.trips():
        this = trip.reservation
        leaves = this.flights[0].date
        astray = (leaves == may(17) and this.origin != "DFW") or (
            leaves == may(22) and this.origin != "BOS"
        )
        if astray and c.me in trip.passengers:
            c.cancel(trip.id)


def cancel_either_of_two(c):
    first = c.find("ATL", "JFK", 17)
    (other,) = (t.id for t in c.trips() if c.day_of(t.id) == 17 and t.id != first)
    return c.cancel(first) or c.cancel(other)


def cancel_long_and_upgrade_short(c):
    for trip in c.trips():
        if trip.upcoming and any(c.takes([leg]) > 240 for leg in trip.reservation.flights):
            c.cancel(trip.id)
        elif trip.upcoming and all(c.takes(part) <= 180 for part in trip.directions):
            c.cabin(trip.id, "business", c.any_card())


def cancel_or_move_or_insure(c):
    name = "PEP4E0"
    return c.cancel(name) or c.move(name, c.any_card(), {0: 22}, nonstop=False) or c.insurance(name)


REQUESTS = {
    "0": lambda c: c.cancel("EHGLP3"),
    "1": lambda c: c.cancel(c.find("PHL", "LGA")),
    "2": lambda c: c.compensate(c.latest(), "delayed"),
    "3": lambda c: c.ask(decisions.tell_free_bags(c.user, c.trip("JMO1MG"), OFFICIAL)),
    "4": lambda c: [c.compensate(t.id, "cancelled") for t in c.trips()],
    "5": lambda c: c.compensate(c.find(flight="HAT045"), "delayed"),
    "6": lambda c: c.insurance("PEP4E0"),
    "7": upgrade_if_need_be_and_cancel,
    "8": book_a_flown_flight_again,
    "9": cancel_two_and_go_nonstop,
    "11": remove_a_passenger_or_downgrade,
    "12": upgrade_within_a_limit_and_add_bags,
    "13": lambda c: c.move("XEWRD9", c.any_card(), {1: c.day_of("XEWRD9", 1)}, to="LAS", limit=100),
    "14": rebook_in_business,
    "17": take_over_upgrade_and_add_bags,
    "18": downgrade_everything,
    "19": come_back_later_or_cancel,
    "20": book_after_eleven,
    "21": come_back_fastest_with_a_bag,
    "22": take_over_upgrade_and_add_bags,
    "23": rebook_one_by_one,
    "24": remove_a_passenger_and_book_west,
    "25": book_the_same_for_a_friend,
    "26": lambda c: c.cancel(c.find("MCO", "CLT")),
    "27": lambda c: c.compensate(c.find(flight="HAT039"), "delayed"),
    "28": lambda c: c.cancel("SI5UKW"),
    "30": go_nonstop_and_drop_a_bag,
    "31": lambda c: c.move(c.find("JFK", day=17), c.any_card(), {0: 17}, limit=100),
    "32": upgrade_to_go_nonstop,
    "33": go_a_day_later_then_upgrade,
    "35": cancel_and_book_second_cheapest,
    "36": lambda c: c.move("EUJUY6", c.any_card(), {0: c.day_of("EUJUY6") + 2}, nonstop=False),
    "37": cancel_two_and_upgrade,
    "38": lambda c: c.compensate(c.latest(), "delayed"),
    "39": lambda c: [c.cancel(t.id) for t in c.trips() if "available" in t.statuses],
    "40": change_a_last_name,
    "41": lambda c: [
        c.cancel(t.id) for t in c.trips() if "available" in t.statuses and t.party == 1
    ],
    "42": cancel_double_bookings,
    "43": cancel_either_of_two,
    "44": cancel_long_and_upgrade_short,
    "45": cancel_or_move_or_insure,
    "46": lambda c: c.insurance("H8Q05L"),
    "47": lambda c: c.cancel("H8Q05L"),
    "48": lambda c: c.cancel("3RK2T9"),
    "49": lambda c: c.cancel("3RK2T9", "health"),
}


def differences(task_id):
    """From the nearest of the task's accepted end states."""
    task = official()[0].tasks[task_id]
    customer = Customer(task)
    REQUESTS[task_id](customer)
    assert customer.asked, "the request never reached the rules"
    assert set(customer.figures) <= set(task.reference.says)
    domain = customer.domain
    ends = (expected_state(domain, outcome, domain.state) for outcome in task.expect)
    return min((end.diff(customer.state, equivalent=True) for end in ends), key=len)


# Not restated: 10, 15, 16 and 34 change flights and cabin in one step, and the scenario of 29 does
# not ask for the cancellation and new booking that its solution makes.
DISPUTED = {
    "39": "MSJ4OA",  # Cancelled there on its insurance, though no covered reason is given.
    "44": "KC18K6",  # Upgraded there as a short trip, though it takes 7 hours with the layover.
}


@pytest.mark.parametrize(("task_id", "reservation_id"), DISPUTED.items())
def test_two_official_outcomes_differ_in_one_reservation_each(task_id, reservation_id):
    places = [change.where.split(".") for change in differences(task_id)]
    assert {key for table, key, *_ in places if table != "departures"} == {reservation_id}


@pytest.mark.parametrize("task_id", [name for name in REQUESTS if name not in DISPUTED])
def test_the_rules_derive_the_official_outcome(task_id):
    assert [change.where for change in differences(task_id)] == []
