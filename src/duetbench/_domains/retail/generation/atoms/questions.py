"""Things that a customer wants to be told."""

from duetbench._domains.retail.generation import phrases
from duetbench._domains.retail.generation.policy import PolicyRule, worth
from duetbench._domains.retail.generation.scene import OrderRequest, Scene
from duetbench._domains.retail.generation.wishes import VariantWish
from duetbench._domains.scene import Decision, require
from duetbench.kit.errands import Errand, Ruling


def tracking_number(scene: Scene) -> Errand:
    order = scene.order("processed", "delivered")
    facts = {PolicyRule.TRUE_FACTS: order.fulfillments[0].tracking_id[0]}
    ask = OrderRequest("tracking-number", "get the tracking number of {order}", (), (), facts=facts)
    return scene.errand(order, ask, Decision(Ruling()))


def amount_paid(scene: Scene) -> Errand:
    order = scene.order("pending", "processed", "delivered")
    items = scene.items(order, scene.dice.between(0, 2))
    what = f"{phrases.item_names(order, items)} from {{order}}" if items else "{order}"
    ask = OrderRequest(
        "amount-paid",
        f"find out how much you paid {'' if len(items) == 1 else 'in total '}for {what}",
        (),
        (),
        items=items,
        facts={PolicyRule.TRUE_FACTS: phrases.figure(worth(items or order.items))},
        background="You are updating your household accounts.",
    )
    return scene.errand(order, ask, Decision(Ruling()))


def gift_card_balance(scene: Scene) -> Errand:
    card = require(scene.gift_card)
    require(card.balance and scene.balance_of(card) not in scene.draw.taken)
    wants = "find out how much is left on your gift card"
    return _question("gift-card-balance", wants, card.balance, scene.balance_of(card))


def best_price(scene: Scene) -> Errand:
    scene.thin_out()
    product = scene.any_product()
    key, value = scene.dice.pick(
        list(scene.dice.pick([*product.variants.values()]).options.items())
    )
    variant = require(VariantWish({key: value}, "cheapest").variant(product))
    wants = (
        f"find out the price of the cheapest available {phrases.product_name(product.name)} "
        f"{phrases.option_words(key, value)}"
    )
    row = f"products.{product.product_id}"
    require(row not in scene.draw.taken)
    return _question("best-price", wants, variant.price, row)


def _question(kind: str, wants: str, amount: float, about: str) -> Errand:
    return Errand(
        kind=kind,
        rules=[PolicyRule.TRUE_FACTS.value],
        wants=wants,
        ruling=Ruling(says=[phrases.figure(amount)]),
        breaches={PolicyRule.TRUE_FACTS.value: Ruling()},
        rows=[about],
    )
