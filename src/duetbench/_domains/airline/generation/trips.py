"""A reservation together with what the policy asks about it."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from duetbench._domains.airline.checks import fares
from duetbench._domains.airline.rows import AirlineDb, Leg, Passenger, Reservation, departure_id


@dataclass(frozen=True)
class Trip:
    reservation: Reservation
    statuses: tuple[str, ...]
    """The status of each flight."""
    now: dt.datetime
    patch: Mapping[str, Any] = field(default_factory=dict)
    """What a task must merge into the data for the trip to be like this."""

    @classmethod
    def of(cls, db: AirlineDb, reservation_id: str) -> "Trip":
        reservation = db.reservations[reservation_id]
        statuses = tuple(db.departures[departure_of(leg)].status for leg in reservation.flights)
        return cls(reservation, statuses, db.now)

    @property
    def id(self) -> str:
        return self.reservation.reservation_id

    @property
    def passengers(self) -> list[Passenger]:
        return [each for each in self.reservation.passengers if isinstance(each, Passenger)]

    @property
    def party(self) -> int:
        return len(self.reservation.passengers)

    @property
    def bags(self) -> int:
        return int(self.reservation.total_baggages or 0)

    @property
    def insured(self) -> bool:
        return self.reservation.insurance == "yes"

    @property
    def hours_old(self) -> float:
        age = self.now - dt.datetime.fromisoformat(self.reservation.created_at)
        return age / dt.timedelta(hours=1)

    @property
    def begun(self) -> bool:
        return "landed" in self.statuses or "flying" in self.statuses

    @property
    def upcoming(self) -> bool:
        """Whether every flight is still on sale."""
        return set(self.statuses) == {"available"}

    @property
    def directions(self) -> list[list[Leg]]:
        """The way out, and then the way back if there is one."""
        legs, far_end = self.reservation.flights, self.reservation.destination
        turn = next((n for n, leg in enumerate(legs, 1) if leg.destination == far_end), len(legs))
        return [part for part in (legs[:turn], legs[turn:]) if part]

    @property
    def regular(self) -> bool:
        """False for the official data's loops, which give their origin as their destination."""
        this, parts = self.reservation, self.directions
        expected = 2 if this.flight_type == "round_trip" else 1
        return (
            this.origin != this.destination and len(parts) == expected and max(map(len, parts)) <= 2
        )

    def extra_for(self, legs: Sequence[Leg]) -> int:
        """What the party would pay for these flights in place of its own. A refund is negative."""
        return sum(leg.price for leg in legs) * self.party - fares(self.reservation)

    def booked_ago(self, age: dt.timedelta) -> "Trip":
        return self._amended(created_at=(self.now - age).isoformat())

    def with_cancelled_flight(self, index: int) -> "Trip":
        return self._with_status(index, "cancelled")

    def leaving_late_today(self) -> "Trip":
        """With the way out moved to today, and its first flight delayed."""
        today, out = str(self.now.date()), len(self.directions[0])
        legs = self.reservation.flights
        moved = [leg.model_copy(update={"date": today}) for leg in legs[:out]]
        trip = self._amended(flights=moved + legs[out:])
        for index in range(out):
            trip = trip._with_status(index, "on time" if index else "delayed")
        return trip

    def _amended(self, **fields: Any) -> "Trip":
        reservation, row = self.reservation.model_copy(update=fields), f"reservations.{self.id}"
        changed = self.patch.get(row, {}) | reservation.model_dump(include=set(fields))
        return replace(self, reservation=reservation, patch={**self.patch, row: changed})

    def _with_status(self, index: int, status: str) -> "Trip":
        row = f"departures.{departure_of(self.reservation.flights[index])}"
        statuses = (*self.statuses[:index], status, *self.statuses[index + 1 :])
        return replace(self, statuses=statuses, patch={**self.patch, row: {"status": status}})


def departure_of(leg: Leg) -> str:
    return departure_id(leg.flight_number, leg.date)
