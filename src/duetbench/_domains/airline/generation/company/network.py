"""Routes, the timetable, and how each flight stands on each day."""

import datetime as dt
import math
from dataclasses import dataclass
from itertools import combinations

from duetbench._domains.airline.domain import airline
from duetbench._domains.airline.rows import Cabin, departure_id
from duetbench._domains.people import Fields
from duetbench.kit import Dice

NOW: dt.datetime = airline.open(airline.state).now
DAYS = [dt.date(2024, 5, day) for day in range(1, 31)]
FLIGHTS = 300

# Latitude, and longitude west.
_AIRPORTS = {
    "ATL": (33.6, 84.4),
    "BOS": (42.4, 71.0),
    "CLT": (35.2, 80.9),
    "DEN": (39.9, 104.7),
    "DFW": (32.9, 97.0),
    "DTW": (42.2, 83.4),
    "EWR": (40.7, 74.2),
    "IAH": (30.0, 95.3),
    "JFK": (40.6, 73.8),
    "LAS": (36.1, 115.2),
    "LAX": (33.9, 118.4),
    "LGA": (40.8, 73.9),
    "MCO": (28.4, 81.3),
    "MIA": (25.8, 80.3),
    "MSP": (44.9, 93.2),
    "ORD": (42.0, 87.9),
    "PHL": (39.9, 75.2),
    "PHX": (33.4, 112.0),
    "SEA": (47.4, 122.3),
    "SFO": (37.6, 122.4),
}
_HUBS = ("ATL", "DEN", "DFW", "ORD")
_TRUNK_ROUTES = (("JFK", "LAX"), ("JFK", "SFO"), ("LGA", "MIA"), ("BOS", "MCO"), ("LAX", "SEA"))
# Of the economy fare, in percent.
_FARE_SHARES: dict[Cabin, tuple[int, int]] = {
    "basic_economy": (55, 80),
    "economy": (100, 100),
    "business": (190, 300),
}


def miles(origin: str, destination: str) -> float:
    (lat1, lon1), (lat2, lon2) = _AIRPORTS[origin], _AIRPORTS[destination]
    return 69 * math.hypot(lat1 - lat2, (lon1 - lon2) * math.cos(math.radians(lat1 + lat2) / 2))


@dataclass(frozen=True)
class ScheduledFlight:
    number: str
    origin: str
    destination: str
    leaves: int
    """Minutes after midnight."""
    lands: int
    usual_fare: int

    @property
    def row(self) -> Fields:
        return {
            "flight_number": self.number,
            "origin": self.origin,
            "destination": self.destination,
            "scheduled_departure_time_est": _clock(self.leaves),
            "scheduled_arrival_time_est": _clock(self.lands),
        }

    def fares(self, dice: Dice) -> dict[Cabin, int]:
        economy = self.usual_fare * dice.between(80, 130) // 100
        return {c: economy * dice.between(*share) // 100 for c, share in _FARE_SHARES.items()}


class Network:
    def __init__(self, dice: Dice) -> None:
        self._dice = dice
        self.services: list[ScheduledFlight] = []
        routes = self._routes()
        for index, (one, other) in enumerate(routes):
            daily = len(range(index, FLIGHTS // 2, len(routes)))
            self._add_services(one, other, daily)
            self._add_services(other, one, daily)
        rows = (self._departure(service, day) for service in self.services for day in DAYS)
        self.departures = {row["id"]: row for row in rows}

    def status(self, service: ScheduledFlight, day: dt.date) -> str:
        return str(self.departures[departure_id(service.number, str(day))]["status"])

    def _routes(self) -> list[tuple[str, str]]:
        """Between the hubs, along a few trunk routes, and from elsewhere to two or three hubs."""
        routes = [*combinations(_HUBS, 2), *_TRUNK_ROUTES]
        for airport in _AIRPORTS:
            if airport not in _HUBS:
                nearest = sorted(_HUBS, key=lambda hub: miles(airport, hub))
                routes += [(airport, hub) for hub in nearest[: self._dice.between(2, 3)]]
        return routes

    def _add_services(self, origin: str, destination: str, daily: int) -> None:
        distance, gap = round(miles(origin, destination), -1), 16 * 60 // daily
        for slot in range(daily):
            leaves = 6 * 60 + slot * gap + 5 * self._dice.between(0, gap // 5 - 12)
            lands = leaves + 5 * (round(distance / 40) + self._dice.between(7, 10))
            number, fare = f"HAT{401 + len(self.services)}", 85 + round(distance / 11)
            self.services.append(ScheduledFlight(number, origin, destination, leaves, lands, fare))

    def _departure(self, service: ScheduledFlight, day: dt.date) -> Fields:
        dice, row = self._dice, {"id": departure_id(service.number, str(day))}
        if day > NOW.date():
            if (day - NOW.date()).days <= 4 and dice.chance(0.04):
                return row | {"status": "cancelled"}
            seats = {
                cabin: dice.between(0, 8 if cabin == "business" else 24) for cabin in _FARE_SHARES
            }
            return {
                **row,
                "status": "available",
                "available_seats": seats,
                "prices": service.fares(dice),
            }
        if dice.chance(0.04):
            return row | {"status": "cancelled"}
        late = dice.between(45, 170) if dice.chance(0.25) else 0
        leaves, lands = (moment(day, minute + late) for minute in (service.leaves, service.lands))
        if lands <= NOW:
            status, kinds = "landed", ("actual", "actual")
        elif leaves <= NOW:
            status, kinds = "flying", ("actual", "estimated")
        else:
            status, kinds = "delayed" if late else "on time", ("estimated", "estimated")
        return row | {
            "status": status,
            f"{kinds[0]}_departure_time_est": leaves.isoformat(),
            f"{kinds[1]}_arrival_time_est": lands.isoformat(),
        }


def moment(day: dt.date, minute: int) -> dt.datetime:
    return dt.datetime.combine(day, dt.time()) + dt.timedelta(minutes=minute)


def _clock(minute: int) -> str:
    days, minute = divmod(minute, 24 * 60)
    return f"{minute // 60:02}:{minute % 60:02}:00{'+1' if days else ''}"
