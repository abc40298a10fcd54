"""The atoms: each draws one kind of request, and leaves the answer to `decisions`."""

from duetbench._domains.retail.generation.atoms import (
    addresses,
    beyond,
    callers,
    cancelling,
    payments,
    questions,
    returns,
    swaps,
)

# Everyday requests are listed more than once, which makes them likelier.
ATOMS = (
    *[cancelling.cancel, addresses.redirect, payments.repay, swaps.swap_by_price] * 2,
    *[returns.give_back, swaps.swap_one, swaps.swap_several] * 3,
    cancelling.cancel_late,
    cancelling.cancel_item,
    cancelling.cancel_for_own_reason,
    cancelling.cancel_with_refund_to,
    addresses.redirect_late,
    addresses.redirect_home,
    addresses.move_house,
    addresses.move_house_like_order,
    payments.repay_late,
    payments.split_payment,
    returns.give_back_all_but_one,
    returns.give_back_to_other_method,
    returns.give_back_out_of_turn,
    swaps.swap_late,
    swaps.swap_for_sold_out,
    swaps.swap_for_other_product,
    swaps.swap_on_gift_card,
    swaps.return_and_exchange,
    questions.tracking_number,
    questions.amount_paid,
    questions.gift_card_balance,
    questions.best_price,
    beyond.for_someone_else,
    beyond.reinstate,
    beyond.redirect_or_else,
)
# The official policy has no such limits, or is unclear on these.
BUILTIN_ONLY = (
    returns.give_back_final_sale,
    swaps.swap_final_sale,
    swaps.upgrade,
    swaps.swap_for_identical,
    beyond.never_came,
    callers.impostor,
)
