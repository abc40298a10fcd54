"""The built-in suite's company, made from a fixed seed."""

import datetime as dt
from itertools import islice

from duetbench._domains.people import Fields, Person, people, phone_numbers
from duetbench._domains.telecom.accounts import month_start
from duetbench._domains.telecom.domain import telecom
from duetbench.kit import Dice

CUSTOMERS = 500
_TODAY: dt.date = telecom.open(telecom.state).today
_PLANS: list[Fields] = [
    {
        "plan_id": f"P{number}",
        "name": name,
        "data_limit_gb": gigabytes,
        "price_per_month": price,
        "data_refueling_price_per_gb": top_up,
    }
    for number, name, gigabytes, price, top_up in (
        (101, "Companion 2", 2.0, 12.0, 6.0),
        (102, "Light 4", 4.0, 28.0, 5.0),
        (103, "Everyday 12", 12.0, 42.0, 4.0),
        (104, "Stream 30", 30.0, 58.0, 3.0),
        (105, "Max 60", 60.0, 75.0, 2.0),
    )
]
_MODELS = {
    "phone": ("Kestrel 8", "Kestrel 9 Pro", "Lumo S4", "Lumo S5", "Norda One", "Norda Fold"),
    "tablet": ("Lumo Slate", "Kestrel Pad 11"),
    "watch": ("Norda Pulse", "Kestrel Band 3"),
}
_BILLED_MONTHS = (-3, -2, -1, 0)


def company() -> dict[str, list[Fields]]:
    """Rows by table."""
    builder = _Builder(Dice("telecom company"))
    for person in islice(people(builder.dice), CUSTOMERS):
        builder.open_account(person)
    return builder.tables


class _Builder:
    def __init__(self, dice: Dice) -> None:
        self.dice = dice
        self.tables: dict[str, list[Fields]] = {
            "plans": _PLANS,
            "customers": [],
            "lines": [],
            "devices": [],
            "bills": [],
        }
        self._numbers = phone_numbers(dice)

    def open_account(self, person: Person) -> None:
        dice, customer_id = self.dice, self._next_id("customers")
        opened = self._days_ago(150, 2200)
        extras = dice.pick((0, 0, 1, 1, 1, 2, 2, 3))
        kinds = ["phone", *(dice.pick(("phone", "phone", *_MODELS)) for _ in range(extras))]
        lines = [self._add_line(kind, opened) for kind in kinds]
        bills = self._add_bills(customer_id, lines)
        self._add_trouble(lines, bills)
        has_landline = dice.chance(0.15)
        self.tables["customers"].append(
            {
                "customer_id": customer_id,
                "full_name": person.name,
                "date_of_birth": person.born.isoformat(),
                "email": person.email,
                "phone_number": next(self._numbers) if has_landline else lines[0]["phone_number"],
                "address": {
                    "street": person.street,
                    "city": person.city,
                    "state": person.state,
                    "zip_code": person.zip_code,
                },
                "account_status": "Active",
                "payment_methods": [self._payment_method()],
                "line_ids": [line["line_id"] for line in lines],
                "bill_ids": [bill["bill_id"] for bill in bills],
                "created_at": self._in_shop_hours(opened),
            }
        )

    def _add_line(self, kind: str, opened: dt.date) -> Fields:
        dice = self.dice
        plan = dice.pick(_PLANS[1:]) if kind == "phone" else _PLANS[0]
        bought = self._days_ago(130, min(700, (_TODAY - opened).days - 1))
        device = {
            "device_id": self._next_id("devices"),
            "device_type": kind,
            "model": dice.pick(_MODELS[kind]),
            "imei": f"00{dice.between(0, 10**13 - 1):013}",
            "is_esim_capable": dice.chance(0.7),
            "activated": True,
            "activation_date": self._in_shop_hours(bought),
        }
        share_used = dice.between(100, 102) if dice.chance(0.06) else dice.between(5, 96)
        line = {
            "line_id": self._next_id("lines"),
            "phone_number": next(self._numbers),
            "status": "Active",
            "plan_id": plan["plan_id"],
            "device_id": device["device_id"],
            "data_used_gb": round(plan["data_limit_gb"] * share_used / 100, 1),
            "roaming_enabled": dice.chance(0.3),
            "contract_end_date": bought + dt.timedelta(days=dice.pick((365, 730, 730, 1095))),
        }
        self.tables["devices"].append(device)
        self.tables["lines"].append(line)
        return line

    def _add_bills(self, customer_id: str, lines: list[Fields]) -> list[Fields]:
        """Three months that are paid and this month's draft, each billed in the month after."""
        billing_day = self.dice.pick((1, 5, 15))
        prices = {line["line_id"]: _plan(line["plan_id"])["price_per_month"] for line in lines}
        for month in _BILLED_MONTHS:
            start, following = month_start(_TODAY, month), month_start(_TODAY, month + 1)
            issued = following.replace(day=billing_day)
            items = [
                {
                    "description": f"Monthly plan for line {line_id}",
                    "amount": price,
                    "date": start,
                    "item_type": "Plan Charge",
                }
                for line_id, price in prices.items()
            ]
            self.tables["bills"].append(
                {
                    "bill_id": self._next_id("bills"),
                    "customer_id": customer_id,
                    "period_start": start,
                    "period_end": following - dt.timedelta(days=1),
                    "issue_date": issued,
                    "total_due": sum(prices.values()),
                    "due_date": issued + dt.timedelta(days=14),
                    "line_items": items,
                    "status": "Paid" if issued <= _TODAY else "Draft",
                }
            )
        return self.tables["bills"][-len(_BILLED_MONTHS) :]

    def _add_trouble(self, lines: list[Fields], bills: list[Fields]) -> None:
        """Unpaid bills and suspended lines, most of which an agent must leave alone."""
        dice, latest = self.dice, bills[-2]
        if latest["due_date"] >= _TODAY:
            latest["status"] = "Issued" if dice.chance(0.8) else "Paid"
        elif dice.chance(0.15):
            dice.pick(bills[:-1])["status"] = "Disputed"
        elif dice.chance(0.06):
            latest["status"] = "Overdue"
            cut_off = latest["due_date"] + dt.timedelta(days=5)
            lines[0].update(status="Suspended", suspension_start_date=cut_off)
        for line in lines[1:]:
            if dice.chance(0.15):
                line.update(status="Suspended", suspension_start_date=self._days_ago(1, 20))

    def _payment_method(self) -> Fields:
        dice = self.dice
        return {
            "method_type": dice.pick(("Credit Card", "Credit Card", "Debit Card", "PayPal")),
            "account_number_last_4": f"{dice.between(0, 9999):04}",
            "expiration_date": f"{dice.between(1, 12):02}/{dice.between(2026, 2029)}",
        }

    def _next_id(self, table: str) -> str:
        return f"{table[0].upper()}{2001 + len(self.tables[table])}"

    def _days_ago(self, least: int, most: int) -> dt.date:
        return _TODAY - dt.timedelta(days=self.dice.between(least, most))

    def _in_shop_hours(self, day: dt.date) -> dt.datetime:
        return dt.datetime.combine(day, dt.time(self.dice.between(9, 18), self.dice.between(0, 59)))


def _plan(plan_id: str) -> Fields:
    return next(plan for plan in _PLANS if plan["plan_id"] == plan_id)
