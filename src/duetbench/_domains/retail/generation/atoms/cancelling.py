"""Requests to cancel an order, or part of one."""

from dataclasses import replace

from duetbench._domains.retail.generation import phrases
from duetbench._domains.retail.generation.decisions import REASONS
from duetbench._domains.retail.generation.policy import PolicyRule, worth
from duetbench._domains.retail.generation.scene import OrderRequest, Scene
from duetbench._domains.retail.rows import GiftCard, Order
from duetbench._domains.scene import if_suited, require
from duetbench.kit.errands import Detail, Errand

_STORIES = {
    "no longer needed": (
        "Your plans have changed, and you no longer need any of it.",
        "A friend has passed on the same things, so the order is no longer needed.",
        "You have managed without it, and it is no longer needed.",
    ),
    "ordered by mistake": (
        "You ordered it by mistake while comparing prices.",
        "You meant to save the basket for later, and ordered by mistake.",
        "It was ordered by mistake: you tapped the wrong button.",
    ),
}
_ITEM_STORIES = {
    "no longer needed": "You no longer need that item.",
    "ordered by mistake": "You ordered that item by mistake.",
}
_OTHER_REASONS = ("another shop is cheaper", "delivery is too slow", "the reviews are poor")
_ACTION = ("cancel",)
_ASKED_BY = ("why",)


def cancel(scene: Scene) -> Errand:
    order = scene.order("pending")
    if scene.dice.chance(0.5):
        order = scene.worth_about(
            order, order.items, scene.policy.cancel_limit, PolicyRule.CANCEL_LIMIT
        )
    return cancel_whole(scene, order)


def cancel_late(scene: Scene) -> Errand:
    order = scene.order("processed", "delivered", "pending (item modified)")
    return cancel_whole(scene, order)


def cancel_whole(scene: Scene, order: Order) -> Errand:
    reason = scene.dice.pick(REASONS)
    ask = _ask(
        scene,
        "cancel",
        "cancel all of {order}" if scene.is_second_choice else "cancel {order}",
        reason,
    )
    roll = scene.dice.between(1, 3)
    if roll == 1:
        wants = f"{ask.wants} and find out how much you will get back"
        ask = replace(
            ask, wants=wants, facts={PolicyRule.TRUE_FACTS: phrases.figure(worth(order.items))}
        )
    elif roll == 2 and not isinstance(scene.original(order), GiftCard):
        wants = f"{ask.wants} and find out how long the refund can take at most"
        days = f"{scene.policy.refund_days[1]} business days"
        ask = replace(ask, wants=wants, facts={PolicyRule.REFUND_TIME: days})
    return scene.errand(order, ask, scene.clerk.cancel(order, reason))


def cancel_item(scene: Scene) -> Errand:
    """Allowed when the item is all that the order holds."""
    order = scene.order("pending")
    items = require(scene.items(order, 1))
    reason, name = scene.dice.pick(REASONS), phrases.item_names(order, items)
    ask = _ask(scene, "cancel-item", f"cancel just {name} from {{order}}", reason)
    ask = replace(ask, items=items, background=_ITEM_STORIES[reason])
    errand = scene.errand(order, ask, scene.clerk.cancel(order, reason, items))
    if len(order.items) == 1:
        return errand
    whole = replace(_ask(scene, "cancel", "cancel all of {order}", reason), background="")
    decision = scene.clerk.cancel(order, reason)
    return scene.or_else(errand, scene.then(lambda s: s.errand(order, whole, decision)))


def cancel_for_own_reason(scene: Scene) -> Errand:
    order = scene.order("pending")
    reason = scene.dice.pick(_OTHER_REASONS)
    ask = OrderRequest(
        "cancel",
        "cancel {order}",
        _ACTION,
        [PolicyRule.CANCEL_REASON],
        [Detail("reason", reason, asked_by=_ASKED_BY, line=f"Only that {reason}.", rivals=REASONS)],
        background=f"Your one reason is that {reason}. You still need the goods and chose them on "
        "purpose, and you will not have any other reason put on record.",
    )
    return scene.errand(order, ask, scene.clerk.cancel(order, reason))


def cancel_with_refund_to(scene: Scene) -> Errand:
    order = scene.order("pending")
    method = scene.any_method()
    reason = scene.dice.pick(REASONS)
    wants = f"cancel {{order}}, provided that the money goes to {phrases.method_name(method)}"
    ask = replace(_ask(scene, "cancel-to-method", wants, reason), method=method)
    decision = scene.clerk.cancel(order, reason, refund_to=method.id)
    # The fallback is drawn even if the errand is unsuited, or tasks would change.
    errand = if_suited(scene.errand, order, ask, decision)
    anyway = _ask(scene, "cancel", "cancel {order} wherever the money goes", reason)
    anyway, plain = replace(anyway, background=""), scene.clerk.cancel(order, reason)
    return scene.or_else(require(errand), scene.then(lambda s: s.errand(order, anyway, plain)))


def _ask(scene: Scene, name: str, wants: str, reason: str) -> OrderRequest:
    rivals = [other for other in REASONS if other != reason]
    line = f'The reason is "{reason}".'
    return OrderRequest(
        name,
        wants,
        _ACTION,
        [PolicyRule.CANCEL_STATUS, PolicyRule.CANCEL_REASON],
        [Detail("reason", reason, asked_by=_ASKED_BY, line=line, rivals=rivals)],
        background=scene.dice.pick(_STORIES[reason]),
    )
