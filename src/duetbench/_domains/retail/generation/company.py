"""The built-in suite's shop, made from a fixed seed.

A line of `catalogue.txt` holds a product's name, its lowest price and its options. The values of
an option marked + go from cheap to dear.
"""

from collections.abc import Iterator, Sequence
from importlib.resources import files
from itertools import islice, product
from math import prod

from duetbench._domains.people import Fields, Person, people, unused
from duetbench._domains.retail.rows import Status
from duetbench.kit import Dice

USERS = 500
_ORDERS: dict[Status, int] = {
    "pending": 360,
    "pending (item modified)": 40,
    "processed": 90,
    "delivered": 380,
    "cancelled": 60,
    "return requested": 40,
    "exchange requested": 30,
}
_WALLETS = (
    *[("credit_card",), ("paypal",), ("credit_card", "gift_card"), ("paypal", "gift_card")] * 2,
    ("credit_card", "paypal"),
    ("credit_card", "credit_card"),
    ("credit_card", "paypal", "gift_card"),
    ("credit_card", "credit_card", "gift_card"),
)
_BRANDS = ("visa", "mastercard", "amex", "discover")


def company() -> dict[str, list[Fields]]:
    """Rows by table."""
    builder = _Builder(Dice("retail shop"))
    dice = builder.dice
    lines = (files(__package__) / "catalogue.txt").read_text(encoding="utf-8").splitlines()
    products = [builder.product(line) for line in lines]
    users = [builder.user(person) for person in islice(builder.distinct_people(), USERS)]
    statuses = dice.shuffled(status for status, count in _ORDERS.items() for _ in range(count))
    # Some users are listed several times, so that the number of orders varies widely.
    buyers = [user for user in users for _ in range(dice.pick((1, 1, 2, 4)))]
    orders = [builder.order(dice.pick(buyers), products, status) for status in statuses]
    return {"products": products, "users": users, "orders": orders}


class _Builder:
    def __init__(self, dice: Dice) -> None:
        self.dice = dice
        self._people = people(dice)
        self._numbers: set[str] = set()

    def distinct_people(self) -> Iterator[Person]:
        """People, no two of whom have the same name and zip code."""
        seen = set()
        for person in self._people:
            if (person.name, person.zip_code) not in seen:
                seen.add((person.name, person.zip_code))
                yield person

    def product(self, line: str) -> Fields:
        dice = self.dice
        name, lowest, *columns = line.split(" | ")
        options = {key: text.split(", ") for key, text in (c.split(": ") for c in columns)}
        variants: dict[str, Fields] = {}
        for values in dice.shuffled(product(*options.values()))[: dice.between(8, 16)]:
            chosen = dict(zip(options, values, strict=True))
            steps = [options[key].index(chosen[key]) for key in options if key.endswith("+")]
            price = int(lowest) * prod(1.14**step for step in steps) * dice.between(100, 106) / 100
            item_id = self._number(10)
            variants[item_id] = {
                "item_id": item_id,
                "options": {key.removesuffix("+"): value for key, value in chosen.items()},
                "available": dice.chance(0.7),
                "price": round(int(price) + dice.between(0, 99) / 100, 2),
            }
        return {"name": name, "product_id": self._number(10), "variants": variants}

    def user(self, person: Person) -> Fields:
        brands = iter(self.dice.shuffled(_BRANDS))
        methods = [self._method(source, brands) for source in self.dice.pick(_WALLETS)]
        return {
            "user_id": f"{person.first_name}_{person.last_name}_{self._number(4)}".lower(),
            "name": {"first_name": person.first_name, "last_name": person.last_name},
            "address": address_of(person, self.dice),
            "email": person.email,
            "payment_methods": {method["id"]: method for method in methods},
            "orders": [],
        }

    def _method(self, source: str, brands: Iterator[str]) -> Fields:
        method: Fields = {"source": source, "id": f"{source}_{self._number(7)}"}
        if source == "credit_card":
            method.update(brand=next(brands), last_four=self._number(4))
        elif source == "gift_card":
            most = self.dice.pick((25, 100, 100, 600))
            method["balance"] = self.dice.between(0, most * 100) / 100
        return method

    def order(self, user: Fields, products: Sequence[Fields], status: Status) -> Fields:
        dice = self.dice
        bought = [dice.pick(products) for _ in range(dice.pick((1, 2, 2, 3, 3, 4, 5)))]
        if len(bought) > 1 and dice.chance(0.12):
            bought[-1] = bought[0]
        items = [_item(kind, dice.pick(list(kind["variants"].values()))) for kind in bought]
        method_id = dice.pick(list(user["payment_methods"]))
        total = round(sum(item["price"] for item in items), 2)
        elsewhere = dice.chance(0.2)
        order = {
            "order_id": f"#W{self._number(7)}",
            "user_id": user["user_id"],
            "address": address_of(next(self._people), dice) if elsewhere else user["address"],
            "items": items,
            "status": status,
            "fulfillments": [],
            "payment_history": [_entry(total, method_id)],
        }
        self._add_history(order, bought[0], method_id)
        user["orders"].append(order["order_id"])
        return order

    def _add_history(self, order: Fields, first_product: Fields, method_id: str) -> None:
        """What the tools would have left behind on the way to the order's status."""
        dice, status, first = self.dice, order["status"], order["items"][0]
        others = [v for v in first_product["variants"].values() if v["item_id"] != first["item_id"]]
        other = dice.pick(others)
        difference = round(other["price"] - first["price"], 2)
        if status == "cancelled":
            order["cancel_reason"] = dice.pick(("no longer needed", "ordered by mistake"))
            refund = -order["payment_history"][0]["amount"]
            order["payment_history"].append(_entry(refund, method_id))
        elif status == "pending (item modified)":
            order["items"][0] = _item(first_product, other)
            order["payment_history"].append(_entry(difference, method_id))
        elif status != "pending":
            item_ids = [item["item_id"] for item in order["items"]]
            order["fulfillments"] = [{"tracking_id": [self._number(12)], "item_ids": item_ids}]
        if status == "return requested":
            order.update(return_items=[first["item_id"]], return_payment_method_id=method_id)
        elif status == "exchange requested":
            order.update(
                exchange_items=[first["item_id"]],
                exchange_new_items=[other["item_id"]],
                exchange_payment_method_id=method_id,
                exchange_price_difference=difference,
            )

    def _number(self, digits: int) -> str:
        """A number that is used nowhere else in the data."""
        low, high = 10 ** (digits - 1), 10**digits - 1
        return unused(self._numbers, lambda: str(self.dice.between(low, high)))


def address_of(person: Person, dice: Dice) -> dict[str, str]:
    unit = f"{dice.pick(('Apt', 'Unit', 'Suite'))} {dice.between(2, 420)}"
    return {**person.address, "address2": unit if dice.chance(0.6) else ""}


def _item(kind: Fields, variant: Fields) -> Fields:
    details = {key: variant[key] for key in ("item_id", "price", "options")}
    return {"name": kind["name"], "product_id": kind["product_id"], **details}


def _entry(amount: float, method_id: str) -> Fields:
    kind = "payment" if amount > 0 else "refund"
    return {"transaction_type": kind, "amount": abs(amount), "payment_method_id": method_id}
