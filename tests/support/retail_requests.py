"""A short way to state what a retail customer asks for, under the official rules.

A request is a function of the database. It gives a decision, or None if the customer backs out.
"""

from duetbench._domains.retail.generation.decisions import Clerk, insisted_on
from duetbench._domains.retail.generation.policy import OFFICIAL, Swap, paid_with, worth
from duetbench._domains.retail.generation.wishes import VariantWish
from duetbench._domains.retail.rows import Address

UNNEEDED, MISTAKE = "no longer needed", "ordered by mistake"


def _open(db, number):
    order = db.orders[f"#W{number}"]
    return Clerk(OFFICIAL, db, db.users[order.user_id]), order


def _items(order, names):
    """By product name or item id. No name is all of them."""
    return [item for item in order.items if not names or {item.name, item.item_id} & set(names)]


def _method(clerk, order, name):
    methods = clerk.user.payment_methods
    if name is None:
        return methods[paid_with(order)]
    return next(m for m in methods.values() if name in (m.source, getattr(m, "brand", None)))


def _address(clerk, base, like, fields):
    start = (
        clerk.user.address if like == "home" else _open(clerk.db, like)[1].address if like else base
    )
    return Address.model_validate(vars(start) | fields)


def _options(text):
    return dict(pair.split("=") for pair in text.split(", ") if pair)


def but(text=""):
    return VariantWish(_options(text))


def cheapest(text=""):
    """Also for a customer who names some options and does not mind about the rest."""
    return VariantWish(_options(text), "cheapest")


def dearest(text=""):
    return VariantWish(_options(text), "most expensive")


def cancel(number, *names, why=UNNEEDED, to=None):
    def request(db):
        clerk, order = _open(db, number)
        return clerk.cancel(order, why, _items(order, names), _method(clerk, order, to).id)

    return request


def back(number, *names, to=None):
    def request(db):
        clerk, order = _open(db, number)
        return clerk.take_back(order, _items(order, names), _method(clerk, order, to))

    return request


def _swaps(db, order, wishes, into=None):
    swaps, left = [], list(order.items)
    for name, wish in wishes:
        item = left.pop(next(n for n, i in enumerate(left) if name in (i.name, i.item_id)))
        product = db.products.where(name=into or item.name)[0]
        new = product.variants[wish] if isinstance(wish, str) else wish.variant(product, item)
        if new is None:
            return None
        swaps.append(Swap(item, new, product.product_id))
    return swaps


def swap(number, *pairs, on=None, at_most=None, into=None):
    """Pairs are an item, then a wish or an item id. `at_most` caps the price of the new items."""

    def request(db):
        clerk, order = _open(db, number)
        wishes = list(zip(pairs[::2], pairs[1::2], strict=True))
        if (swaps := _swaps(db, order, wishes, into)) is None:
            return None
        cap = worth(s.item for s in swaps) if at_most == "paid" else at_most
        if cap is not None and sum(s.new.price for s in swaps) > cap:
            return None
        # Whoever wants the cheapest of each keeps what already is the cheapest.
        changed = [
            s
            for s, (_, wish) in zip(swaps, wishes, strict=True)
            if s.new.item_id != s.item.item_id or wish == but()
        ]
        return clerk.swap(order, changed, _method(clerk, order, on)) if changed else None

    return request


def back_and_swap(number, names, name, wish):
    def request(db):
        clerk, order = _open(db, number)
        swaps, method = _swaps(db, order, [(name, wish)]), _method(clerk, order, None)
        return clerk.take_back_and_swap(order, _items(order, names), swaps, method)

    return request


def pay(number, name):
    def request(db):
        clerk, order = _open(db, number)
        return clerk.pay_with(order, [_method(clerk, order, name)])

    return request


def ship(number, like=None, **fields):
    def request(db):
        clerk, order = _open(db, number)
        return clerk.redirect(order, _address(clerk, order.address, like, fields))

    return request


def move(like, **fields):
    """The profile of whoever placed this order, to its address."""

    def request(db):
        clerk, order = _open(db, like)
        return clerk.move_house(_address(clerk, order.address, None, fields))

    return request


def reinstate(number):
    def request(db):
        clerk, order = _open(db, number)
        return clerk.reinstate(order)

    return request


def either(*requests):
    """The first that is granted."""
    return lambda db: next((d for r in requests if (d := r(db)) and not d.ruling.refused), None)


def or_a_person(request):
    return lambda db: insisted_on(request(db))
