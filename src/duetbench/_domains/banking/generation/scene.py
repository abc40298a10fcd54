"""Helpers with which banking's atoms add the rows that they need and word an errand."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from duetbench._domains.banking.generation import company
from duetbench._domains.banking.generation.decisions import Decide
from duetbench._domains.banking.generation.policy import Policy, Sheet, segment_of
from duetbench._domains.banking.rows import Account, BankDb, User
from duetbench._domains.people import Fields
from duetbench._domains.scene import BaseScene, require
from duetbench.kit.errands import Errand


@dataclass(frozen=True, kw_only=True)
class DecidedErrand(Errand):
    """An errand that keeps its `decide`, so that tests can rerun it on the wrong documents."""

    decide: Decide


@dataclass
class Scene(BaseScene[BankDb, User, Policy]):
    """Each atom adds its own accounts and cards, for products that the customer does not hold.

    A product's name then identifies the account, so the customer need not give an id.
    """

    data: dict[str, Fields] = field(default_factory=dict)
    claimed: list[str] = field(default_factory=list)
    lookups: list[str] = field(default_factory=list)
    """The documents (by topic) that name the tools needed to find the added rows."""

    def run(self, atom: Callable[[Self], Errand]) -> Errand:
        self.claim(atom.__name__)  # No visit has the same request twice.
        return atom(self)

    @property
    def user_id(self) -> str:
        return self.draw.customer

    @cached_property
    def primary(self) -> Account:
        return self.db.accounts.where(user_id=self.user_id)[0]

    def around(self, limit: int, spread: int, within: float = 0.7, step: int = 1) -> int:
        """A number near the limit: below it with the chance `within`, and otherwise above it."""
        gap = step * self.dice.between(2 if step == 1 else 1, spread // step)
        return limit - gap if self.dice.chance(within) else limit + gap

    def claim(self, name: str) -> None:
        """Reserve something for this errand. It is `Unsuited` if another errand has reserved it."""
        require(f"claims.{name}" not in self.draw.taken)
        self.claimed.append(f"claims.{name}")

    def is_free(self, product: str) -> bool:
        return product not in self._held and f"claims.{product}" not in self._claims

    def product(self, family: str, business: float = 0) -> str:
        """Reserve a product that the customer lacks. `business` is the chance of a business one."""
        segment = "business" if self.dice.chance(business) else "personal"
        free = require(list(filter(self.is_free, self.policy.products(family, segment))))
        self.claim(product := self.dice.pick(free))
        return product

    def add(self, table: str, key: str, row: Fields) -> Fields:
        self.data[f"{table}.{row[key]}"] = row
        return row

    def account(self, product: str, *, balance: float | None = None, age: int = 0) -> Fields:
        checking = "business_checking" if segment_of(product) == "business" else "checking"
        kind = "savings" if product.endswith("Savings") else checking
        balance = company.cents(self.dice, 400, 4000) if balance is None else balance
        age = age or self.dice.between(400, company.OLDEST_ADDED)
        self.lookups.append("find-accounts")
        row = company.account(self.dice, self.user_id, kind, product, balance, age)
        return self.add("accounts", "account_id", row)

    def entry(self, account: Fields, age: int, what: str, amount: float, kind: str) -> Fields:
        row = company.entry(self.dice, account["account_id"], age, what, amount, kind)
        return self.add("bank_account_transaction_history", "transaction_id", row)

    def debit_card(self, account: Fields, **fields: Any) -> Fields:
        self.lookups.append("find-debit-cards")
        row = company.debit_card(self.dice, self.user.name, account) | fields
        return self.add("debit_cards", "card_id", row)

    def credit_card(self, product: str, age: int = 0) -> Fields:
        age = age or self.dice.between(400, company.OLDEST_ADDED)
        row = company.credit_card(self.dice, self.user_id, product, age)
        return self.add("credit_card_accounts", "account_id", row)

    def charge(self, card: Fields, age: int, merchant: str, amount: float, **more: Any) -> Fields:
        rate = self.policy("card-rewards", card["card_type"])["base"]
        row = company.charge(self.dice, card, age, merchant, amount, rate) | more
        return self.add("credit_card_transaction_history", "transaction_id", row)

    def errand(
        self, name: str, wants: str, decide: Decide, action: str, **more: Any
    ) -> DecidedErrand:
        """The errand for a request, whose `documents` are those that `decide` reads.

        `action` is `Errand.action`, separated by spaces. `more` are other fields of `Errand`.
        """
        read: dict[str, None] = {}

        def noting(topic: str, subject: str = "") -> Sheet:
            sheet = self.policy(topic, subject)
            read[sheet.document.id] = None
            return sheet

        decision = decide(noting)
        for topic in self.lookups:
            noting(topic)
        return DecidedErrand(
            kind=f"{name}-{decision.branch}" if decision.branch else name,
            documents=list(read),
            wants=wants,
            ruling=decision.ruling,
            rows=[*self.claimed, *self.data],
            data=self.data,
            action=action.split(),
            decide=decide,
            **more,
        )

    @cached_property
    def _held(self) -> set[str]:
        accounts, cards = self.db.accounts, self.db.credit_card_accounts
        return {
            *(account.level for account in accounts.where(user_id=self.user_id)),
            *(card.card_type for card in cards.where(user_id=self.user_id)),
        }

    @property
    def _claims(self) -> set[str]:
        return {*self.draw.taken, *self.claimed}
