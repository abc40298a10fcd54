"""The ways to get from one airport to another on a day."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from duetbench._domains.airline.rows import AirlineDb, Cabin, Flight, Leg, departure_id

Route = tuple[str, str]
Preference = Literal["cheapest", "earliest", "latest"]

_SHORTEST_LAYOVER = 40
_LONGEST_LAYOVER = 6 * 60


@dataclass(frozen=True)
class Wish:
    """What a customer wants of one direction of a trip. All its flights leave on `date`."""

    route: Route
    date: str
    prefer: Preference = "cheapest"
    nonstop: bool = True
    not_before: str = "00:00"


@dataclass(frozen=True)
class Choice:
    """The flights that best meet a `Wish`."""

    legs: list[Leg]
    """At today's fares."""
    compared: list[str]
    """The ids of all the departures that were compared. A change to any could alter the choice."""


class Timetable:
    """Flights never change, so they are read once. Seats and fares are read when asked for."""

    def __init__(self, db: AirlineDb) -> None:
        self.flights = {flight.flight_number: flight for flight in db.flights}
        self._direct: dict[Route, list[tuple[Flight, ...]]] = defaultdict(list)
        self._connecting: dict[Route, list[tuple[Flight, ...]]] = defaultdict(list)
        leaving = defaultdict(list)
        for flight in self.flights.values():
            self._direct[flight.route].append((flight,))
            leaving[flight.origin].append(flight)
        for first in self.flights.values():
            for then in leaving[first.destination]:
                if layover(first, then) >= 0 and then.destination != first.origin:
                    self._connecting[first.origin, then.destination].append((first, then))
        self.direct_routes = list(self._direct)
        self.connecting_routes = list(self._connecting)

    def journeys(self, route: Route, *, nonstop: bool) -> list[tuple[Flight, ...]]:
        return self._direct.get(route, []) + ([] if nonstop else self._connecting.get(route, []))

    def offers(self, db: AirlineDb, wish: Wish, cabin: Cabin, seats: int) -> Iterator[list[Leg]]:
        """Everything on sale that fits the wish."""
        for journey in self.journeys(wish.route, nonstop=wish.nonstop):
            if journey[0].scheduled_departure_time_est >= wish.not_before:
                wanted = [(flight.flight_number, wish.date) for flight in journey]
                if legs := self.priced(db, wanted, cabin, seats):
                    yield legs

    def choose(self, db: AirlineDb, wish: Wish, cabin: Cabin, seats: int) -> Choice | None:
        """The best offer. None if there is a tie, or if its layover is too short or too long."""
        offers = list(self.offers(db, wish, cabin, seats))
        if not offers:
            return None
        ranks = [self._rank(legs, wish.prefer) for legs in offers]
        best = offers[ranks.index(min(ranks))]
        if ranks.count(min(ranks)) > 1 or not self.connects(best):
            return None
        flights = [
            f for journey in self.journeys(wish.route, nonstop=wish.nonstop) for f in journey
        ]
        return Choice(best, sorted({departure_id(f.flight_number, wish.date) for f in flights}))

    def priced(
        self, db: AirlineDb, wanted: Sequence[tuple[str, str]], cabin: Cabin, seats: int
    ) -> list[Leg] | None:
        """Flights, given by number and date, at today's fares. None unless all have the seats."""
        legs = []
        for number, date in wanted:
            sale = db.departures.get(departure_id(number, date))
            if not sale or not sale.on_sale or sale.available_seats.get(cabin, 0) < seats:
                return None
            origin, destination = self.flights[number].route
            fare = sale.prices[cabin]
            legs.append(
                Leg(
                    flight_number=number,
                    origin=origin,
                    destination=destination,
                    date=date,
                    price=fare,
                )
            )
        return legs

    def connects(self, legs: Sequence[Leg]) -> bool:
        """Whether one direction of a trip is flown in a day, with a reasonable time to change."""
        if len(legs) == 1:
            return True
        wait = layover(self.flights[legs[0].flight_number], self.flights[legs[1].flight_number])
        return legs[0].date == legs[1].date and _SHORTEST_LAYOVER <= wait <= _LONGEST_LAYOVER

    def leaves(self, leg: Leg) -> int:
        return minutes(self.flights[leg.flight_number].scheduled_departure_time_est)

    def _rank(self, legs: Sequence[Leg], prefer: Preference) -> int:
        if prefer == "cheapest":
            return sum(leg.price for leg in legs)
        return self.leaves(legs[0]) * (1 if prefer == "earliest" else -1)


def layover(first: Flight, then: Flight) -> int:
    return minutes(then.scheduled_departure_time_est) - minutes(first.scheduled_arrival_time_est)


def minutes(clock: str) -> int:
    """A clock time as minutes since midnight on the day of departure."""
    return 60 * int(clock[:2]) + int(clock[3:5]) + (24 * 60 if clock.endswith("+1") else 0)
