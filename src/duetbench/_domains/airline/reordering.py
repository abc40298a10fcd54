"""Lets an official task's bookings, or certificates, be made in any order.

New rows get their ids in the order in which they are made, so each order gives another end state.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby, permutations, product

from duetbench import Call, Outcome, Task
from duetbench._domains.airline.booking import CERTIFICATE_IDS, RESERVATION_IDS

_NEW_IDS = {"book_reservation": RESERVATION_IDS, "send_certificate": CERTIFICATE_IDS}


def in_any_order(task: Task) -> Task:
    """The task with an outcome for each order of consecutive bookings, or certificates."""
    outcomes = tuple(chain.from_iterable(map(_reordered, task.expect)))
    return task.model_copy(update={"expect": outcomes})


def _reordered(outcome: Outcome) -> Iterator[Outcome]:
    text = " ".join(call.json for call in outcome.solution)
    # A call that names a new id would mean another row in another order.
    if outcome.changes is not None or any(new in text for new in chain(*_NEW_IDS.values())):
        yield outcome
        return
    runs = [_orders(name, list(run)) for name, run in groupby(outcome.solution, lambda c: c.name)]
    for choice in product(*runs):
        yield outcome.model_copy(update={"solution": tuple(chain(*choice))})


def _orders(name: str, calls: Sequence[Call]) -> list[Sequence[Call]]:
    all_get_an_id = len(calls) <= len(_NEW_IDS.get(name, ()))
    return list(permutations(calls)) if all_get_an_id else [calls]
