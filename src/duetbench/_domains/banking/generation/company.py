"""The bank's customers, and the rows that they and their requests are made of."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

from duetbench._domains.banking.generation.policy import TODAY, Policy, topics, written
from duetbench._domains.banking.replies import money
from duetbench._domains.people import Fields, people, phone_numbers
from duetbench.kit import Dice

OLDEST_ADDED = 1500
"""The greatest age, in days, of an account that an atom adds. The primary account is older."""
SHOPS = ("Brightline Audio", "Harlow Outfitters", "Pixel & Pine", "Tidewater Home", "Voltic Tools")
_CUSTOMERS = 600
_EVERYDAY = ("Maple Street Pharmacy", "Redgate Fuel", "City Water Utility", "Paper Lane Books")


def ago(days: int) -> str:
    return written(TODAY - dt.timedelta(days=days))


def new_id(dice: Dice, prefix: str) -> str:
    return f"{prefix}_{dice.between(16**9, 16**10 - 1):x}"


def cents(dice: Dice, low: float, high: float) -> float:
    return dice.between(round(100 * low), round(100 * high)) / 100


def account(dice: Dice, user_id: str, kind: str, product: str, balance: float, age: int) -> Fields:
    return {
        "account_id": new_id(dice, "sav" if kind == "savings" else "chk"),
        "user_id": user_id,
        "class": kind,
        "level": product,
        "date_opened": ago(age),
        "status": "OPEN",
        "current_holdings": f"{balance:.2f}",
    }


def entry(dice: Dice, account_id: str, age: int, what: str, amount: float, kind: str) -> Fields:
    return {
        "transaction_id": new_id(dice, "btxn"),
        "account_id": account_id,
        "date": ago(age),
        "description": what,
        "amount": amount,
        "type": kind,
        "status": "posted",
    }


def debit_card(dice: Dice, holder: str, linked: Fields) -> Fields:
    return {
        "card_id": new_id(dice, "dbc"),
        "account_id": linked["account_id"],
        "user_id": linked["user_id"],
        "cardholder_name": holder.upper(),
        "last_4_digits": str(dice.between(1000, 9999)),
        "cvv": str(dice.between(100, 999)),
        "status": "ACTIVE",
        "issue_date": linked["date_opened"],
        "expiration_date": f"{dice.pick(('01', '03', '05', '08', '10'))}/31/{TODAY.year + 3}",
        "issue_reason": "new_account",
    }


def credit_card(dice: Dice, user_id: str, product: str, age: int) -> Fields:
    return {
        "account_id": new_id(dice, "cc"),
        "user_id": user_id,
        "card_type": product,
        "date_of_account_open": ago(age),
        "current_balance": money(cents(dice, 40, 900)),
        "credit_limit": money(500 * dice.between(8, 24)),
        "reward_points": f"{dice.between(100, 9000)} points",
        "account_status": "ACTIVE",
    }


def charge(dice: Dice, card: Fields, age: int, merchant: str, amount: float, rate: int) -> Fields:
    return {
        "transaction_id": new_id(dice, "txn"),
        "user_id": card["user_id"],
        "credit_card_account_id": card["account_id"],
        "credit_card_type": card["card_type"],
        "merchant_name": merchant,
        "transaction_amount": f"-{money(-amount)}" if amount < 0 else money(amount),
        "transaction_date": ago(age),
        "category": "Shopping",
        "status": "COMPLETED",
        "rewards_earned": f"{int(amount * rate)} points",
    }


def company(policy: Policy) -> dict[str, Any]:
    tables: dict[str, list[Fields]] = defaultdict(list)
    for table, row in (*_products(policy), *_customers(policy)):
        tables[table].append(row)
    site = f"{policy.bank.split()[0].lower()}.example"
    return {
        **tables,
        "bank": {"name": policy.bank, "site": site},
        "task_config": [{"id": "dispute_settings", "auto_resolve_disputes": True}],
    }


def _products(policy: Policy) -> Iterator[tuple[str, Fields]]:
    """The figures that tools apply by themselves."""
    for subject in policy.subjects["card"]:
        points = policy("card-rewards", subject.name)
        rates = {points["category"]: points["rate"]}
        yield "card_products", {"name": subject.name, "rate": points["base"], "rates": rates}
    for subject in policy.subjects["checking"]:
        limit = policy("checking-limits", subject.name)["atm"]
        yield "account_products", {"name": subject.name, "kind": "checking", "atm_limit": limit}
    for subject in policy.subjects["savings"]:
        terms = policy("savings-terms", subject.name)
        closing = {"early_closure_fee": terms["fee"], "early_closure_days": terms["days"]}
        yield "account_products", {"name": subject.name, "kind": "savings", **closing}


def _customers(policy: Policy) -> Iterator[tuple[str, Fields]]:
    """Each has a checking account and a credit card. A task adds what its requests are about."""
    dice = Dice("bank customers")
    phones = phone_numbers(dice)
    for person in islice(people(dice), _CUSTOMERS):
        user = {
            "name": person.name,
            "user_id": new_id(dice, "usr"),
            "address": f"{person.street}, {person.city}, {person.state} {person.zip_code}",
            "email": person.email,
            "phone_number": next(phones),
            "date_of_birth": written(person.born),
        }
        yield "users", user
        age = OLDEST_ADDED + dice.between(30, 900)
        product = dice.pick(policy.products("checking"))
        primary = account(dice, user["user_id"], "checking", product, cents(dice, 2e3, 9e3), age)
        yield "accounts", primary
        yield "debit_cards", debit_card(dice, person.name, primary)
        pay = dice.between(1, 14), "PAYROLL DEPOSIT", cents(dice, 900, 3200), "direct_deposit"
        yield "bank_account_transaction_history", entry(dice, primary["account_id"], *pay)
        product = dice.pick(policy.products("card"))
        card = credit_card(dice, user["user_id"], product, dice.between(200, 2000))
        yield "credit_card_accounts", card
        for merchant in dice.shuffled(_EVERYDAY)[:2]:
            bought = dice.between(1, 60), merchant, cents(dice, 8, 120)
            rate = policy("card-rewards", product)["base"]
            yield "credit_card_transaction_history", charge(dice, card, *bought, rate)


def choices(topic: str, figure: str) -> list[Any]:
    """Every value that a figure can have. Those not in force make plausible wrong answers."""
    return list(topics()[topic].figures[figure])
