"""Ordering and activating debit cards."""

import calendar
from collections.abc import Callable
from typing import Annotated, Literal

from duetbench import ToolError
from duetbench._domains.banking import checks
from duetbench._domains.banking.arguments import UPPER, Cvv, Figure, FourDigits, NewPin, Text
from duetbench._domains.banking.checks import digest, digits_of
from duetbench._domains.banking.replies import money, receipt
from duetbench._domains.banking.rows import Account, BankDb, DebitCard, DebitOrder
from duetbench._domains.quirks import Quirk

DELIVERY_DAYS = {"STANDARD": "7-10", "EXPEDITED": "3-5", "RUSH": "1-2"}
MINIMUM_BALANCE = 25
_FIRST, _REPLACED, _REISSUED = (f"activate_debit_card_{number}" for number in (8291, 8292, 8293))
ACTIVATED_BY = {
    **dict.fromkeys(("new_account", "first_card"), _FIRST),
    **dict.fromkeys(("lost", "stolen", "fraud"), _REPLACED),
    **dict.fromkeys(("expired", "damaged", "upgrade", "bank_reissue"), _REISSUED),
}
"""The tool for each `issue_reason`."""


def order_debit_card_5739(
    db: BankDb,
    account_id: Text,
    user_id: Text,
    delivery_option: Annotated[Literal["STANDARD", "EXPEDITED", "RUSH"], UPPER],
    delivery_fee: Figure,
    card_design: Annotated[Literal["CLASSIC", "PREMIUM", "CUSTOM"], UPPER],
    design_fee: Figure,
    shipping_address: Text,
    excess_replacement_fee: Figure | None = None,
) -> str:
    """Order a debit card for a checking account.

    Args:
        delivery_fee: The dollars to charge for that delivery.
        design_fee: The dollars to charge for that design.
        shipping_address: Where it goes, in full.
        excess_replacement_fee: The dollars to charge if there have been too many replacements.
    """
    account, excess = _account_for_card(db, account_id, user_id), excess_replacement_fee or 0.0
    total = delivery_fee + design_fee + excess
    checks.require_funds(account, total)
    key = digest("debit_card_order", account_id, user_id, delivery_option, length=12)
    order = db.debit_card_orders.add(
        order_id=f"dcord_{key}",
        account_id=account_id,
        user_id=user_id,
        delivery_option=delivery_option,
        card_design=card_design,
        shipping_address=shipping_address,
        delivery_fee=delivery_fee,
        design_fee=design_fee,
        excess_replacement_fee=excess,
        total_fee=total,
        order_date=db.date,
        expected_delivery=f"{DELIVERY_DAYS[delivery_option]} business days",
        status="PENDING",
    )
    return receipt(
        "The card is ordered. It stays PENDING until the customer gets in touch to activate it.",
        _charge(db, account, order) if total > 0 else "The fees come to $0.",
        card_id=_issue(db, order),
        **order.given(),
    )


def _account_for_card(db: BankDb, account_id: str, user_id: str) -> Account:
    account = checks.owned(checks.usable_account(db, account_id, ("OPEN",)), user_id)
    checks.require_class(account, "checking")
    misread = Quirk.DOLLAR_SIGN in db.quirks and "$" in str(account.current_holdings)
    if (balance := 0 if misread else checks.balance_of(account)) < MINIMUM_BALANCE:
        raise ToolError(f"The account must hold ${MINIMUM_BALANCE}, and holds {money(balance)}.")
    if db.debit_card_orders.where(account_id=account_id, status="PENDING"):
        raise ToolError(f"A card is on order for {account_id} already.")
    if db.debit_cards.where(account_id=account_id, status="ACTIVE"):
        raise ToolError(f"Account {account_id} has an active card, and can have only 1.")
    return account


def _charge(db: BankDb, account: Account, order: DebitOrder) -> str:
    fees = {
        f"Delivery ${order.delivery_fee}": order.delivery_fee,
        f"Design ${order.design_fee}": order.design_fee,
        f"Excess Replacement ${order.excess_replacement_fee:.0f}": order.excess_replacement_fee,
    }
    items = ", ".join(item for item, fee in fees.items() if fee > 0)
    db.bank_account_transaction_history.add(
        transaction_id=f"btxn_dcfee_{order.order_id[-8:]}",
        account_id=account.account_id,
        date=db.date,
        description=f"DEBIT CARD ORDER FEE - {items}",
        amount=-order.total_fee,
        type="debit_card_fee",
        status="posted",
    )
    balance = checks.move(db, account, -order.total_fee)
    return f"The account paid {money(order.total_fee)} ({items}), which leaves {money(balance)}."


def _issue(db: BankDb, order: DebitOrder) -> str:
    key = "dbc_" + digest("debit_card", order.account_id, order.user_id, db.date, length=12)
    holder, month, year = db.users.get(order.user_id), db.today.month, db.today.year + 4
    if key not in db.debit_cards:
        db.debit_cards.add(
            card_id=key,
            account_id=order.account_id,
            user_id=order.user_id,
            cardholder_name=holder.name.upper() if holder else "CARDHOLDER",
            last_4_digits=digits_of(digest("card_details", key, "last4", length=8))[:4].zfill(4),
            cvv=digits_of(digest("card_details", key, "cvv", length=6))[:3].zfill(3),
            status="PENDING",
            issue_date=db.date,
            expiration_date=f"{month:02}/{calendar.monthrange(year, month)[1]}/{year}",
            card_design=order.card_design,
            issue_reason=_issue_reason(db.debit_cards.where(account_id=order.account_id)),
        )
    return key


def _issue_reason(earlier: list[DebitCard]) -> str:
    closed_as = next((card.closure_reason for card in earlier if card.status == "CLOSED"), None)
    if closed_as in ("lost", "stolen", "fraud", "fraud_suspected"):
        return str(closed_as).removesuffix("_suspected")
    return "first_card" if earlier else "new_account"


def _activation(name: str, cards: str) -> Callable[..., str]:
    """The three tools differ only in the cards that they take."""

    def activate(
        db: BankDb,
        card_id: Text,
        last_4_digits: FourDigits,
        expiration_date: Text,
        cvv: Cvv,
        pin: NewPin,
    ) -> str:
        card = db.debit_cards[card_id]
        if (right := ACTIVATED_BY.get(card.issue_reason, "another tool")) != name:
            raise ToolError(f"This card's issue_reason is {card.issue_reason}, so use {right}.")
        checks.require_last_four(checks.card_in(db, card_id, "PENDING"), last_4_digits)
        if cvv != card.cvv and Quirk.CVV_UNCHECKED not in db.quirks:
            raise ToolError("That is not the card's CVV.")
        checks.require_open_account(db, card)
        older = db.debit_cards.where(account_id=card.account_id, status="ACTIVE")
        card.status, card.activated_date = "ACTIVE", db.date
        return receipt(
            f"Debit card {card_id} is ACTIVE from {db.date}, and ready to use.",
            *(_retire(db, old, card.issue_reason) for old in older),
            *_advice(card.issue_reason),
            issue_reason=card.issue_reason,
        )

    reasons = ", ".join(reason for reason, tool in ACTIVATED_BY.items() if tool == name)
    activate.__name__ = name
    activate.__doc__ = f"""Activate {cards}.

    It is only for a card whose issue_reason is one of: {reasons}. Other cards have other tools.

    Args:
        last_4_digits: How the card's number ends, as proof.
        expiration_date: As MM/YY.
        cvv: The 3 digits on its back.
        pin: The 4 digits that the customer chooses.
    """
    return activate


def _retire(db: BankDb, old: DebitCard, reason: str) -> str:
    tool = ACTIVATED_BY[reason]
    if tool == _REISSUED:
        old.status, old.grace_period_ends = "GRACE_PERIOD", db.date
        old.deactivation_reason = f"Reissued card activated ({reason})"
        return f"The earlier card {old.card_id} works for another 24 hours, and then stops."
    old.status, old.deactivated_date = "DEACTIVATED", db.date
    old.deactivation_reason = (
        "New card activated" if tool == _FIRST else f"Replacement card activated ({reason})"
    )
    return f"The earlier card {old.card_id} no longer works."


def _advice(reason: str) -> list[str]:
    tool = ACTIVATED_BY[reason]
    return [
        "The customer should sign its back." if tool == _FIRST else "",
        "They should check recent charges, and report odd ones at once."
        if tool == _REPLACED
        else "",
        "They should also change their online banking password." if reason == "fraud" else "",
        "If the number is new, recurring payments need it."
        * (reason in ("expired", "bank_reissue")),
    ]


activate_debit_card_8291 = _activation(_FIRST, "the first debit card of a checking account")
activate_debit_card_8292 = _activation(_REPLACED, "a debit card sent after loss, theft or fraud")
activate_debit_card_8293 = _activation(_REISSUED, "a debit card that was reissued")
