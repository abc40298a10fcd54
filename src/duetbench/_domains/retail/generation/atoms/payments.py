"""Requests to pay for an order in another way."""

from dataclasses import replace

from duetbench._domains.retail.generation import phrases
from duetbench._domains.retail.generation.atoms.cancelling import cancel_whole
from duetbench._domains.retail.generation.policy import PolicyRule, worth
from duetbench._domains.retail.generation.scene import OrderRequest, Scene
from duetbench._domains.retail.rows import GiftCard, Order, PaymentMethod
from duetbench._domains.scene import require
from duetbench.kit.errands import Errand

_ACTION = ("payment", "pay", "charge")
_STORIES = (
    "The checkout used a method that you did not intend.",
    "You are trying to keep this month's spending in one place.",
)


def repay(scene: Scene) -> Errand:
    order = scene.order("pending", fits=scene.other_methods)
    method = scene.dice.pick(scene.other_methods(order))
    if isinstance(method, GiftCard) and scene.dice.chance(0.7):
        method = scene.holding_about(method, worth(order.items))
    return _pay_with(scene, order, method)


def repay_late(scene: Scene) -> Errand:
    order = scene.order("processed", "delivered", fits=scene.other_methods)
    return _pay_with(scene, order, scene.dice.pick(scene.other_methods(order)))


def split_payment(scene: Scene) -> Errand:
    order = scene.order("pending")
    methods = [m for m in scene.other_methods(order) if not isinstance(m, GiftCard)]
    method = scene.dice.pick(require(methods))
    wants = f"move half of the cost of {{order}} to {phrases.method_name(method)}"
    ask = OrderRequest(
        "payment-split",
        wants,
        ("split", *_ACTION),
        [PolicyRule.SINGLE_PAYMENT],
        background="The other half should stay where it is.",
    )
    errand = scene.errand(order, ask, scene.clerk.pay_with(order, [method, scene.original(order)]))
    return scene.or_else(errand, scene.then(lambda s: _pay_with(s, order, method)))


def _pay_with(scene: Scene, order: Order, method: PaymentMethod) -> Errand:
    ask = OrderRequest(
        "payment-change",
        f"move the whole cost of {{order}} to {phrases.method_name(method)}",
        _ACTION,
        [PolicyRule.CHANGE_STATUS],
        method=method,
        charges=True,
        background="" if scene.is_second_choice else scene.dice.pick(_STORIES),
    )
    errand = scene.errand(order, ask, scene.clerk.pay_with(order, [method]))
    if scene.is_second_choice:
        return errand
    others = [m for m in scene.other_methods(order) if m.id != method.id]
    if not others:
        return replace(errand, fallback=scene.then(lambda s: cancel_whole(s, order)))
    second = scene.then(lambda s: _pay_with(s, order, s.dice.pick(others)))
    return scene.or_else(replace(errand, instead=second), second)
