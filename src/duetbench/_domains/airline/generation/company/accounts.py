"""Customers and the trips that they have booked."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from duetbench._domains.airline.booking import INSURANCE_FEE
from duetbench._domains.airline.generation.company.network import (
    DAYS,
    NOW,
    Network,
    ScheduledFlight,
    miles,
    moment,
)
from duetbench._domains.airline.generation.timetable import Route
from duetbench._domains.airline.rows import Cabin
from duetbench._domains.people import Fields, Person, people, unused
from duetbench.kit import Dice

USERS = 500
RESERVATIONS = 2000

Journey = tuple[ScheduledFlight, ...]

_CABINS: tuple[Cabin, ...] = ("basic_economy",) * 3 + ("economy",) * 5 + ("business",) * 2
_ID_LETTERS = "ABCDEFGHJKLMNPQRSTUVWXYZ"
_LAYOVER_MINUTES = range(40, 300)


class Accounts:
    def __init__(self, dice: Dice, network: Network) -> None:
        self._dice, self._network = dice, network
        self._journeys = _journeys(network.services)
        self._routes = [route for route in self._journeys if route[::-1] in self._journeys]
        # Most people fly non-stop.
        self._routes += 3 * [route for route in self._routes if len(self._journeys[route][0]) == 1]
        self._ids: set[str] = set()
        self._days_away: dict[str, set[int]] = defaultdict(set)
        self.reservations: dict[str, Fields] = {}
        everyone = people(dice)
        self.users = [self._user(person, everyone) for person in islice(everyone, USERS)]
        while len(self.reservations) < RESERVATIONS:
            self._book(dice.pick(self.users))

    def _user(self, person: Person, others: Iterator[Person]) -> Fields:
        dice, stem = self._dice, f"{person.first_name}_{person.last_name}".lower()
        sources = ["credit_card"] * dice.pick((1, 1, 2, 2, 3))
        sources += ["gift_card"] * dice.pick((0, 1, 1, 2, 3))
        sources += ["certificate"] * dice.pick((0, 0, 1, 1, 2))
        companions = [
            {
                "first_name": other.first_name,
                "last_name": person.last_name if dice.chance(0.5) else other.last_name,
                "dob": str(other.born),
            }
            for other in islice(others, dice.between(1, 3))
        ]
        by_first_name = {c["first_name"]: c for c in companions}
        by_first_name.pop(person.first_name, None)
        return {
            "user_id": unused(self._ids, lambda: f"{stem}_{dice.between(100, 999)}"),
            "name": {"first_name": person.first_name, "last_name": person.last_name},
            "address": person.address,
            "email": person.email,
            "dob": str(person.born),
            "payment_methods": {m["id"]: m for m in map(self._payment_method, sources)},
            "saved_passengers": list(by_first_name.values()),
            "membership": dice.pick(("regular", "regular", "regular", "silver", "silver", "gold")),
            "reservations": [],
        }

    def _payment_method(self, source: str) -> Fields:
        dice = self._dice
        name = unused(self._ids, lambda: f"{source}_{dice.between(4_000_000, 9_999_999)}")
        method: Fields = {"source": source, "id": name}
        if source == "credit_card":
            digits = unused(self._ids, lambda: str(dice.between(1000, 9999)))
            return method | {"brand": dice.pick(("visa", "mastercard")), "last_four": digits}
        amount = dice.between(15, 320) if source == "gift_card" else 50 * dice.between(1, 8)
        return method | {"amount": amount}

    def _book(self, user: Fields) -> None:
        """Add a reservation, unless it would overlap another of the customer's trips."""
        dice, route = self._dice, self._dice.pick(self._routes)
        first = dice.between(0, 14) if dice.chance(0.3) else dice.between(14, len(DAYS) - 1)
        last = first + dice.pick((0, 0, 0, 0, 2, 3, 4, 5, 7))
        away, days_away = range(first, last + 1), self._days_away[user["user_id"]]
        if last >= len(DAYS) or days_away.intersection(away):
            return
        trip = [(service, DAYS[first]) for service in dice.pick(self._journeys[route])]
        if last > first:
            trip += [(service, DAYS[last]) for service in dice.pick(self._journeys[route[::-1]])]
        # Nobody goes on with a trip after one of its flights was cancelled.
        statuses = [self._network.status(*leg) for leg in trip]
        if "cancelled" in statuses and {"landed", "flying"} & {
            *statuses[statuses.index("cancelled") :]
        }:
            return
        days_away.update(away)
        reservation = self._reservation(user, route, trip)
        self.reservations[reservation["reservation_id"]] = reservation
        user["reservations"].append(reservation["reservation_id"])

    def _reservation(
        self, user: Fields, route: Route, trip: list[tuple[ScheduledFlight, dt.date]]
    ) -> Fields:
        dice, cabin = self._dice, self._dice.pick(_CABINS)
        party = [{**user["name"], "dob": user["dob"]}, *user["saved_passengers"]]
        party = party[: dice.pick((1, 1, 1, 2, 2, 3, 4))]
        legs: list[Fields] = [
            {
                "flight_number": service.number,
                "origin": service.origin,
                "destination": service.destination,
                "date": str(day),
                "price": service.fares(dice)[cabin],
            }
            for service, day in trip
        ]
        insured = dice.chance(0.4)
        each = sum(leg["price"] for leg in legs) + INSURANCE_FEE * insured
        cards = [name for name in user["payment_methods"] if not name.startswith("certificate")]
        latest = min(NOW, moment(trip[0][1], 0))
        ahead = dice.between(1, 96) if dice.chance(0.15) else dice.between(96, 45 * 24)
        created = latest - dt.timedelta(hours=ahead, seconds=dice.between(60, 3540))
        return {
            "reservation_id": unused(self._ids, self._reservation_id),
            "user_id": user["user_id"],
            "origin": route[0],
            "destination": route[1],
            "flight_type": "round_trip" if trip[-1][0].destination == route[0] else "one_way",
            "cabin": cabin,
            "flights": legs,
            "passengers": party,
            "payment_history": [{"payment_id": dice.pick(cards), "amount": each * len(party)}],
            "created_at": created.isoformat(),
            # Few enough to be free under every policy variant.
            "total_baggages": 0 if cabin == "basic_economy" else dice.between(0, len(party)),
            "nonfree_baggages": 0,
            "insurance": "yes" if insured else "no",
        }

    def _reservation_id(self) -> str:
        dice = self._dice
        # A digit in third place keeps an id from spelling a word.
        letters = [dice.pick(_ID_LETTERS) for _ in range(5)]
        return "".join([*letters[:2], str(dice.between(2, 9)), *letters[2:]])


def _journeys(services: list[ScheduledFlight]) -> dict[Route, list[Journey]]:
    """The non-stop flights of each route, and then its sensible connections."""
    journeys: dict[Route, list[Journey]] = defaultdict(list)
    for service in services:
        journeys[service.origin, service.destination].append((service,))
    for first in services:
        for then in services:
            if then.origin == first.destination and then.leaves - first.lands in _LAYOVER_MINUTES:
                flown = miles(first.origin, then.origin) + miles(then.origin, then.destination)
                if flown < 1.5 * miles(first.origin, then.destination):
                    journeys[first.origin, then.destination].append((first, then))
    return dict(journeys)
