"""Debit cards in use: freezing, closing, alerts, PINs and limits."""

import json
from typing import Annotated, Literal

from duetbench import ToolError
from duetbench._domains.banking import checks
from duetbench._domains.banking.arguments import LOWER, FourDigits, NewPin, Text, WholeAmount
from duetbench._domains.banking.replies import receipt
from duetbench._domains.banking.rows import Account, BankDb

ClosureReason = Literal[
    "lost", "stolen", "fraud_suspected", "damaged", "no_longer_needed", "account_closing"
]

DAYS_BEFORE_AN_INCREASE = 60
LARGEST_INCREASE = 1.5
_SHOWN_AS = {"last_4_digits": "card_number_last_4", "issue_date": "date_issued"}
_NEW_PIN = "The new PIN works at once, at ATMs and in shops. It must not be shared with anyone."


def get_debit_cards_by_account_id_7823(db: BankDb, account_id: Text) -> str:
    """List a checking account's debit cards, with status, expiry and why each was issued."""
    checks.require_class(db.accounts[account_id], "checking", "business_checking")
    cards = db.debit_cards.where(account_id=account_id)
    shown = [
        {_SHOWN_AS.get(name, name): value for name, value in card.given().items()}
        for card in sorted(cards, key=lambda card: card.issue_date, reverse=True)
    ]
    if not shown:
        return f"Account {account_id} has no debit card."
    return json.dumps(shown, indent=2, ensure_ascii=False)


def freeze_debit_card_3892(db: BankDb, card_id: Text) -> str:
    """Stop a debit card from being used until it is unfrozen."""
    card = checks.card_in(db, card_id, "ACTIVE")
    card.status, card.frozen_date = "FROZEN", db.date
    return receipt(
        f"Debit card {card_id} is FROZEN from {db.date}.",
        "New purchases and recurring payments are declined; those already authorised may go ahead.",
        "The customer can unfreeze it in the app or through customer service.",
        "A card known to be lost or stolen is better closed.",
    )


def unfreeze_debit_card_3893(db: BankDb, card_id: Text) -> str:
    """Let a frozen debit card be used again."""
    card = checks.card_in(db, card_id, "FROZEN")
    checks.require_open_account(db, card)
    card.status, card.unfrozen_date = "ACTIVE", db.date
    return f"Debit card {card_id} is ACTIVE again from {db.date}, and works as usual at once."


def close_debit_card_4721(
    db: BankDb, card_id: Text, reason: Annotated[ClosureReason, LOWER]
) -> str:
    """Cancel a debit card for good."""
    card = checks.card_in(db, card_id, "ACTIVE", "PENDING")
    before = card.status
    card.status, card.closed_date, card.closure_reason = "CLOSED", db.date, reason
    at_risk, fraud = reason in ("lost", "stolen", "fraud_suspected"), reason == "fraud_suspected"
    return receipt(
        f"Debit card {card_id}, which was {before}, is CLOSED from {db.date}.",
        "It stopped working at once, though pending transactions may still go through."
        if at_risk
        else "",
        "The customer should dispute unknown charges and change their online password."
        if fraud
        else "",
        "It cannot be reopened. A new card can be ordered, and recurring payments must be moved.",
        reason=reason,
    )


def set_debit_card_recurring_block_7382(db: BankDb, card_id: Text, block_recurring: bool) -> str:
    """Stop or allow all recurring payments on a debit card. Single purchases go on as before.

    Args:
        block_recurring: True to stop them, false to allow them.
    """
    checks.card_in(db, card_id, "ACTIVE").recurring_blocked = block_recurring
    effect = "declined, but not single purchases" if block_recurring else "allowed"
    return f"Within 24 hours, recurring payments on {card_id} will be {effect}."


def clear_debit_card_fraud_alert_4892(
    db: BankDb, card_id: Text, reason: Literal["customer_verified", "velocity_clear"]
) -> str:
    """Lift a fraud alert or a velocity block from a debit card.

    Args:
        reason: The first is for a fraud alert and the second for a velocity block, in both cases
            once the customer is verified.
    """
    card = db.debit_cards[card_id]
    if reason == "velocity_clear":
        if not card.velocity_blocked:
            raise ToolError(f"Debit card {card_id} has no velocity block.")
        card.velocity_blocked, card.velocity_cleared_date = False, db.date
        return (
            f"The block on {card_id} was lifted on {db.date}. The same pattern may bring it back."
        )
    if not card.fraud_alert_active:
        raise ToolError(f"Debit card {card_id} has no fraud alert.")
    if card.alert_source == "bank_initiated":
        raise ToolError(
            "BANK_INITIATED_ALERT: the bank's own fraud detection raised this alert, so only the "
            "security team can lift it. Hand over with transfer_to_human_agents."
        )
    card.fraud_alert_active, card.alert_source = False, None
    card.fraud_alert_cleared_date = db.date
    return (
        f"The alert on {card_id} was lifted on {db.date}, and the card works as usual. The "
        "customer should check recent charges and report any that are not theirs."
    )


def reset_debit_card_pin_6284(
    db: BankDb, card_id: Text, last_4_digits: FourDigits, new_pin: NewPin
) -> str:
    """Set a new PIN for a customer who has forgotten theirs.

    Args:
        last_4_digits: How the card's number ends, as proof.
        new_pin: The 4 digits that the customer chooses.
    """
    card = checks.card_in(db, card_id, "ACTIVE")
    checks.require_last_four(card, last_4_digits)
    card.pin_last_changed, card.pin_locked, card.pin_attempts_remaining = db.date, False, 3
    return f"The PIN of {card_id} was reset on {db.date}, and the card is unlocked. {_NEW_PIN}"


def change_debit_card_pin_6285(
    db: BankDb, card_id: Text, current_pin: FourDigits, new_pin: NewPin
) -> str:
    """Set a new PIN for a customer who knows the old one.

    Args:
        current_pin: The 4 digits in use now.
        new_pin: The 4 digits that the customer chooses.
    """
    if current_pin == new_pin:
        raise ToolError("The new PIN must differ from the old one.")
    checks.card_in(db, card_id, "ACTIVE").pin_last_changed = db.date
    return f"The PIN of {card_id} was changed on {db.date}. {_NEW_PIN}"


def request_temporary_debit_card_limit_increase_8374(
    db: BankDb, card_id: Text, limit_type: Literal["atm", "purchase"], new_limit: WholeAmount
) -> str:
    """Raise one of a debit card's daily limits for 24 hours.

    Args:
        limit_type: The limit on cash withdrawals or the one on purchases.
        new_limit: The whole new limit in dollars.
    """
    card = checks.card_in(db, card_id, "ACTIVE")
    account = checks.usable_account(db, card.account_id, ("OPEN",))
    age = checks.age_in_days(db, account)
    if age is not None and age < DAYS_BEFORE_AN_INCREASE:
        raise ToolError(f"The account is {age} days old, and must be {DAYS_BEFORE_AN_INCREASE}.")
    old, new = getattr(card, f"daily_{limit_type}_limit"), int(new_limit)
    if old is None and limit_type == "atm":
        old = _usual_atm_limit(db, account)
    if old is None:
        raise ToolError(f"The card has no {limit_type} limit of its own that could be raised.")
    most = int(old * LARGEST_INCREASE)
    if not old < new <= most:
        raise ToolError(
            f"The new limit must be above the present ${old} and at most ${most}, which is "
            f"{LARGEST_INCREASE:.0%} of it."
        )
    setattr(card, f"daily_{limit_type}_limit", new)
    setattr(card, f"temporary_{limit_type}_limit_increase", True)
    setattr(card, f"original_{limit_type}_limit", old)
    setattr(card, f"temporary_{limit_type}_limit_expires", db.date)
    return receipt(
        f"The daily {limit_type} limit of {card_id} rises by ${new - old}, from ${old} to ${new}.",
        "It goes back after 24 hours, and cannot be raised again in that time.",
        f"Other operators' ATMs may have lower limits, which {db.bank.name} cannot lift. The "
        "customer can then make several withdrawals, or use one of the bank's own.",
    )


def _usual_atm_limit(db: BankDb, account: Account) -> int | None:
    product = db.account_products.get(account.level)
    if product and product.atm_limit_fixed:
        raise ToolError(
            f"The ${product.atm_limit} daily ATM limit of a {product.name} protects young "
            "customers and is fixed. A parent or guardian can withdraw from their own account."
        )
    return product.atm_limit if product else None
