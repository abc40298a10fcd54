"""The atoms: each draws one kind of request, and leaves the answer to `decisions`."""

from duetbench._domains.airline.generation.atoms import (
    booking,
    cancelling,
    changing,
    compensation,
    contents,
    questions,
)

ATOMS = (
    booking.book,
    booking.book_for_group,
    booking.book_with_prepaid,
    booking.book_with_two_cards,
    cancelling.cancel,
    cancelling.cancel_recent,
    cancelling.cancel_disrupted,
    cancelling.cancel_under_way,
    cancelling.cancel_for_another,
    changing.change_date,
    changing.change_route,
    changing.change_cabin,
    changing.change_cabin_partly,
    changing.pay_unusually,
    contents.change_bags,
    contents.change_passenger,
    contents.change_party_size,
    contents.change_insurance,
    compensation.for_cancellation,
    compensation.for_delay,
    compensation.for_poor_service,
    questions.free_bags,
    questions.balance,
    questions.refund_time,
    questions.change_price,
    questions.out_of_scope,
)
