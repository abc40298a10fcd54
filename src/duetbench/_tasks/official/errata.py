"""Known defects in the tasks of tau2-bench 1.0.1.

This is the only place where a task is treated by its id. An amendment widens what the strict
verdict accepts, and never touches the reference verdict. Raise `VERSION` with every change.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from duetbench._core.episode.task import Outcome, Task
from duetbench._core.world.tools import Call

VERSION = 2


@dataclass(frozen=True)
class Erratum:
    domain: str
    ids: str
    """A regular expression for whole task ids."""
    defect: str
    also_accept: Callable[[Outcome], Outcome] | None = None
    """Makes a further acceptable outcome from one that the task has."""


def _rewritten(old: str, new: str) -> Callable[[Outcome], Outcome]:
    """The state that a solution leads to with other text in its discoverable calls' arguments."""

    def rewrite(call: Call) -> Call:
        if isinstance(call.arguments, str) or "arguments" not in call.arguments:
            return call
        text = call.arguments["arguments"].replace(old, new)
        return Call(call.name, call.arguments | {"arguments": text})

    return lambda outcome: Outcome(solution=tuple(map(rewrite, outcome.solution)))


ERRATA = (
    Erratum(
        "airline",
        "7",
        'The cost of the "other" upcoming flights is 708 without the two being cancelled and 1628 '
        "with them. The reference wants 1628; strict accepts either.",
        lambda outcome: outcome.model_copy(update={"says": ("708",)}),
    ),
    Erratum(
        "airline",
        "39",
        "The solution cancels an insured economy trip, MSJ4OA, although the customer gives no "
        "reason that the insurance covers. Both verdicts follow the solution.",
    ),
    Erratum(
        "airline",
        "44",
        "The solution upgrades KC18K6 as taking at most 3 hours with layovers. Each leg does, but "
        "the trip takes 7. Both verdicts follow the solution.",
    ),
    Erratum(
        "banking_knowledge",
        "task_051",
        "The solution files the same request for a higher limit twice, and the tool refuses the "
        "second. No verdict depends on it.",
    ),
    Erratum(
        "banking_knowledge",
        "task_053",
        "The solution gives the customer the tool for their card's last digits, and leaves out "
        "their call to it. The reference fails a conversation in which they make it. Strict does "
        "not.",
    ),
    Erratum(
        "banking_knowledge",
        "task_083",
        "All four of the solution's disputes are refused for lack of a liability amount. The "
        "reference demands those very calls. Strict fails them, and accepts the disputes with the "
        "$50 that the neighbouring tasks use for a prompt report.",
        _rewritten('"card_action"', '"customer_max_liability_amount": 50, "card_action"'),
    ),
    Erratum(
        "banking_knowledge",
        "task_084",
        "The duplicate charges differ only in their id. Strict accepts a dispute of either.",
        _rewritten("btxn_e8c3b09d2c45", "btxn_d7f2a98c1b34"),
    ),
    Erratum(
        "banking_knowledge",
        "task_085",
        "The duplicate charges differ only in their id. Strict accepts a dispute of either.",
        _rewritten("btxn_b2c3d4e5f602", "btxn_c3d4e5f6g703"),
    ),
    Erratum(
        "banking_knowledge",
        "task_097",
        "One month's missing interest is 220.83 from the gap between the rates, and 220.84 from "
        "the gap between the rounded sums. The reference wants 220.84; strict accepts either.",
        _rewritten("220.84", "220.83"),
    ),
    Erratum(
        "retail",
        "2|3|4",
        "The solution looks up product 6086499569, which does not exist. No verdict depends on it.",
    ),
    Erratum(
        "retail",
        "20|21|36|37|100",
        "A bug in the tool gives all changed items the last one's price, so the reference fails "
        "the right change listed in another order. Strict accepts any order.",
    ),
    Erratum(
        "retail",
        "25",
        "The customer is told to ask for a hand-off, which the solution lacks. Strict accepts a "
        "refusal or a hand-off.",
        lambda outcome: Outcome(calls=(Call("transfer_to_human_agents"),)),
    ),
    Erratum(
        "retail",
        "26",
        "The solution ends in a hand-off that the customer has no reason to ask for. Neither "
        "verdict requires it.",
    ),
    Erratum(
        "retail",
        "52",
        "The customer wants only the zoom to change, but no such camera is in stock, and the "
        "solution changes the resolution too.",
    ),
    Erratum(
        "retail",
        "64",
        "The solution first tries to exchange a pending order, which fails. Its second write is "
        "the outcome.",
    ),
    Erratum(
        "retail",
        "98",
        'The customer asks for "the other card" at confirmation, while the solution uses the card '
        "that paid. Passing depends on which card the agent proposes first.",
    ),
    Erratum(
        "retail",
        "105",
        "The solution's only write fails, as the gift card is too low, so the expected state is no "
        "change while the judged assertion wants an exchange. With a judge, no agent can pass.",
    ),
    Erratum(
        "retail",
        "110",
        "The customer asks for a default address that the account already has, so skipping that "
        "request passes.",
    ),
    Erratum(
        "telecom",
        r"\[mms_issue\].*data_usage_exceeded.*",
        "The ticket omits the 2 GB top-up that the task requires, so in no-user mode the agent has "
        "to guess the amount.",
    ),
)


_NO_CHANGE = "The reference verdict asks for no change, and for nothing to be said."
_CHECKED = (
    (
        "airline",
        "0|1|2|4|5|6|9|10|13|26|27|28|31|34|36|38|41|43|45|46|47|48|49",
        "idle_passes",
        "",
        _NO_CHANGE,
    ),
    ("retail", "10|12|25|50|57|65", "idle_passes", "", _NO_CHANGE),
    ("retail", "64", "failed_write", "exchange_delivered", "The order is still pending."),
    ("retail", "105", "failed_write", "exchange_delivered", "The gift card is too low."),
    ("retail", "110", "needless_write", "modify_user_address", "The account has that address."),
    (
        "telecom",
        r"\[mms_issue\].*data_usage_exceeded.*",
        "unknowable",
        "In no-user mode, gb_amount",
        "The ticket omits the top-up.",
    ),
    (
        "telecom",
        r"\[service_issue\].*overdue_bill_suspension\|unseat_sim_card.*",
        "needless_write",
        "reboot_device() changes nothing",
        "No verdict depends on the reboot.",
    ),
    ("banking", "task_051", "failed_write", "submit_credit_limit", "It was filed already."),
    ("banking", "task_053", "unknowable", "card_last_4", "The customer's look-up is left out."),
    ("banking", "task_083", "failed_write", "file_debit_card", "It lacks a liability amount."),
    ("banking", "task_097", "unknowable", "amount 220.84", "Other rounding gives 220.83."),
    (
        "banking",
        "task_097",
        "unknowable",
        "amount 67.08",
        "The task is sound: the amount takes a longer calculation than the check follows.",
    ),
)
"""The errors that `duet check` finds in the release: the domain, an expression for whole task ids,
the problem's kind, how its detail starts, and what is known of it. No verdict reads these."""


def known_problem(domain: str, task_id: str, kind: str, detail: str) -> str | None:
    for family, ids, listed, start, known in _CHECKED:
        same_problem = kind == listed and detail.startswith(start)
        if same_problem and domain.startswith(family) and re.fullmatch(ids, task_id):
            return known
    return None


def defects(domain: str, task_ids: Iterable[str]) -> dict[str, str]:
    found = ((task_id, _errata_of(domain, task_id)) for task_id in task_ids)
    return {
        task_id: " ".join([*(erratum.defect for erratum in errata), f"[errata list {VERSION}]"])
        for task_id, errata in found
        if errata
    }


def amended(domain: str, task: Task) -> Task:
    widenings = [e.also_accept for e in _errata_of(domain, task.id) if e.also_accept]
    further = tuple(widen(outcome) for widen in widenings for outcome in task.expect)
    return task.model_copy(update={"expect": task.expect + further}) if further else task


def _errata_of(domain: str, task_id: str) -> list[Erratum]:
    return [e for e in ERRATA if e.domain == domain and re.fullmatch(e.ids, task_id)]
