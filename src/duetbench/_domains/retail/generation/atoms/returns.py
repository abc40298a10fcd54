"""Requests to send items back for a refund."""

from collections.abc import Sequence
from dataclasses import replace

from duetbench._domains.retail.generation import phrases
from duetbench._domains.retail.generation.atoms.cancelling import cancel_whole
from duetbench._domains.retail.generation.policy import PolicyRule, worth
from duetbench._domains.retail.generation.scene import OrderRequest, Scene
from duetbench._domains.retail.rows import Item, Order, PaymentMethod
from duetbench._domains.scene import require
from duetbench.kit.errands import Errand

_STORIES = (
    "You spent more than you should have this month.",
    "It turns out that you have no room at home.",
    "You have since found something that you like better.",
    "You were shopping for a birthday party that has been called off.",
)


def give_back(scene: Scene) -> Errand:
    order = scene.order("delivered")
    items = require(scene.items(order, scene.dice.between(1, 3)))
    if scene.dice.chance(0.6):
        places = [order.items.index(item) for item in items]
        order = scene.worth_about(order, items, scene.policy.return_limit, PolicyRule.RETURN_LIMIT)
        items = [order.items[place] for place in places]
    return return_items(scene, order, items, scene.original(order))


def give_back_all_but_one(scene: Scene) -> Errand:
    order = scene.order("delivered", fits=lambda order: len(order.items) > 2)
    kept = require(scene.items(order, 1))
    items = [item for item in order.items if item is not kept[0]]
    method, said = scene.original(order), f"everything but {phrases.item_names(order, kept)}"
    ask = replace(_ask(scene, order, items, method, said), name="return-all-but-one", items=kept)
    return _errand(scene, order, ask, items, method)


def give_back_to_other_method(scene: Scene) -> Errand:
    order = scene.order("delivered", fits=scene.other_methods)
    items = require(scene.items(order, scene.dice.between(1, 2)))
    return return_items(scene, order, items, scene.dice.pick(scene.other_methods(order)))


def give_back_final_sale(scene: Scene) -> Errand:
    order, item = scene.final_sale_item("delivered")
    return return_items(scene, order, [item], scene.original(order))


def give_back_out_of_turn(scene: Scene) -> Errand:
    order = scene.order("pending", "processed", "return requested", "exchange requested")
    gone = order.return_items or order.exchange_items or []
    items = [item for item in scene.items(order, 2) if item.item_id not in gone]
    return return_items(scene, order, require(items[:1]), scene.original(order))


def return_items(
    scene: Scene, order: Order, items: Sequence[Item], method: PaymentMethod
) -> Errand:
    ask = _ask(scene, order, items, method, phrases.item_names(order, items))
    errand = _errand(scene, order, ask, items, method)
    if scene.is_second_choice:
        return errand
    original = scene.original(order)
    if method.id != original.id:
        second = scene.then(lambda s: return_items(s, order, items, original))
        return scene.or_else(replace(errand, instead=second), second)
    if order.status in ("pending", "processed"):
        return scene.or_else(errand, scene.then(lambda s: cancel_whole(s, order)))
    others = [item for item in scene.items(order, len(order.items)) if item not in items]
    if order.status != "delivered" or not others:
        return errand
    return replace(
        errand,
        fallback=scene.then(lambda s: return_items(s, order, others[:1], method)),
        instead=scene.then(lambda s: return_items(s, order, [*items, others[0]], method)),
    )


def _errand(
    scene: Scene, order: Order, ask: OrderRequest, items: Sequence[Item], method: PaymentMethod
) -> Errand:
    decision = scene.clerk.take_back(order, items, method)
    # With one final-sale item among several, returning the rest and returning none are both right.
    require(PolicyRule.FINAL_SALE not in decision.rules or len(items) == 1)
    return scene.errand(order, ask, decision)


def _ask(
    scene: Scene, order: Order, items: Sequence[Item], method: PaymentMethod, said: str
) -> OrderRequest:
    as_paid = method.id == scene.original(order).id
    terms = "for a refund to" if as_paid else "provided that the refund goes to"
    wants = f"return {said} from {{order}}, {terms} {phrases.method_name(method)}"
    facts, roll = {}, scene.dice.between(1, 4)
    if roll == 1:
        wants += ", and find out how much you will get back"
        facts[PolicyRule.TRUE_FACTS] = phrases.figure(worth(items))
    elif roll == 2 and scene.policy.send_back_days:
        wants += ", and find out how long you have to ship the parcel"
        facts[PolicyRule.SEND_BACK_TIME] = f"{scene.policy.send_back_days} days"
    rules = [PolicyRule.RETURN_STATUS, PolicyRule.RETURN_REFUND]
    return OrderRequest(
        "return" if as_paid else "return-to-other-method",
        wants,
        ("return", "refund"),
        [*rules, PolicyRule.ONE_GO] if len(items) > 1 else rules,
        [phrases.items_detail(order, items, said)],
        items=items,
        method=method,
        facts=facts,
        background="" if scene.is_second_choice else scene.dice.pick(_STORIES),
    )
