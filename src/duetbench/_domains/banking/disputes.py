"""Disputes over card transactions and cash back."""

from typing import Literal

from duetbench import ToolError
from duetbench._domains.banking.arguments import Text
from duetbench._domains.banking.checks import digest
from duetbench._domains.banking.replies import listing, money, receipt
from duetbench._domains.banking.rows import BankDb
from duetbench.kit import Number

CreditReason = Literal[
    "unauthorized_fraudulent_charge",
    "duplicate_charge",
    "incorrect_amount",
    "goods_services_not_received",
    "goods_services_not_as_described",
    "canceled_subscription_still_charging",
    "refund_never_processed",
]
DebitCategory = Literal[
    "unauthorized_transaction",
    "atm_cash_discrepancy",
    "atm_deposit_not_credited",
    "duplicate_charge",
    "incorrect_amount",
    "goods_services_not_received",
    "recurring_charge_after_cancellation",
    "card_present_fraud",
    "card_not_present_fraud",
]
DebitType = Literal[
    "pin_purchase",
    "signature_purchase",
    "online_purchase",
    "atm_withdrawal",
    "atm_deposit",
    "recurring_payment",
    "person_to_person",
]

_FRAUD = ("unauthorized_transaction", "card_present_fraud", "card_not_present_fraud")
_POLICE_ABOVE = 500


def _case(db: BankDb, user_id: str, transaction_id: str) -> dict[str, str]:
    return {
        "dispute_id": "dsp_" + digest("dispute", user_id, transaction_id, length=12),
        "transaction_id": transaction_id,
        "user_id": user_id,
        "submitted_at": db.date,
    }


def file_credit_card_transaction_dispute_4829(
    db: BankDb,
    transaction_id: Text,
    card_action: Literal["keep_active", "cancel_and_reissue"],
    card_last_4_digits: str,
    full_name: str,
    user_id: Text,
    phone: str,
    email: str,
    address: str,
    contacted_merchant: bool,
    purchase_date: str,
    issue_noticed_date: str,
    dispute_reason: CreditReason,
    resolution_requested: Literal["full_refund", "partial_refund"],
    eligible_for_provisional_credit: bool,
    partial_refund_amount: Number | None = None,
) -> str:
    """Open a formal dispute over a credit card transaction.

    Args:
        card_action: Whether the card stays in use or is being replaced. This is only noted: it
            orders no new card.
        card_last_4_digits: How the credit card's number ends.
        full_name: The cardholder's legal name.
        phone: Where to call them.
        email: Where to write to them.
        address: Their postal address.
        contacted_merchant: Whether they tried the merchant first.
        purchase_date: As MM/DD/YYYY.
        issue_noticed_date: When they noticed the problem, as MM/DD/YYYY.
        eligible_for_provisional_credit: Whether they qualify for a provisional credit.
        partial_refund_amount: The dollars asked for. Needed only for a partial_refund.
    """
    if resolution_requested == "partial_refund" and partial_refund_amount is None:
        raise ToolError("A partial_refund needs a partial_refund_amount.")
    dispute = db.transaction_disputes.add(
        **_case(db, user_id, transaction_id),
        card_action=card_action,
        card_last_4_digits=card_last_4_digits,
        full_name=full_name,
        phone=phone,
        email=email,
        address=address,
        contacted_merchant=contacted_merchant,
        purchase_date=purchase_date,
        issue_noticed_date=issue_noticed_date,
        dispute_reason=dispute_reason,
        resolution_requested=resolution_requested,
        partial_refund_amount=partial_refund_amount,
        eligible_for_provisional_credit=eligible_for_provisional_credit,
        provisional_credit_given=eligible_for_provisional_credit,
        status="SUBMITTED",
    )
    return receipt(
        "The dispute is filed, and will be reviewed within 10 business days.",
        dispute=dispute.dispute_id,
        transaction=transaction_id,
        reason=dispute_reason,
        asked_for=resolution_requested
        + (f" ({money(partial_refund_amount)})" if partial_refund_amount else ""),
        provisional_credit="within 2 business days" if eligible_for_provisional_credit else "none",
    )


def file_debit_card_transaction_dispute_6281(
    db: BankDb,
    transaction_id: Text,
    account_id: Text,
    card_id: Text,
    user_id: Text,
    dispute_category: DebitCategory,
    transaction_date: Text,
    discovery_date: Text,
    disputed_amount: Number,
    transaction_type: DebitType,
    card_in_possession: bool,
    pin_compromised: Literal["yes_shared", "yes_observed", "no", "unknown"],
    contacted_merchant: bool,
    police_report_filed: bool,
    written_statement_provided: bool,
    provisional_credit_eligible: bool,
    customer_max_liability_amount: Number,
    card_action: Literal["keep_active", "freeze_pending_investigation", "close_and_reissue"],
) -> str:
    """Open a formal dispute over a debit card transaction, under Regulation E.

    The money has left the customer's account, and their liability depends on how soon they report.

    Args:
        transaction_date: As MM/DD/YYYY.
        discovery_date: When the customer first noticed, as MM/DD/YYYY.
        disputed_amount: In dollars.
        card_in_possession: Whether they still have the card itself.
        pin_compromised: Whether someone else may know the PIN.
        contacted_merchant: Whether they tried the merchant first.
        police_report_filed: Whether they told the police, as is advised for fraud above $500.
        written_statement_provided: Whether they gave their account in writing, which a
            provisional credit under Regulation E needs.
        provisional_credit_eligible: Whether they qualify under the bank's guidelines on
            provisional credit for debit cards.
        customer_max_liability_amount: The most that they could have to bear, in dollars, given the
            disputed amount and the deadlines in the bank's guidelines. -1 means no limit.
        card_action: What is to happen to the card.
    """
    if disputed_amount <= 0:
        raise ToolError("The disputed_amount must be above zero.")
    fraud, shared = dispute_category in _FRAUD, pin_compromised == "yes_shared"
    dispute = db.debit_card_disputes.add(
        **_case(db, user_id, transaction_id),
        account_id=account_id,
        card_id=card_id,
        dispute_category=dispute_category,
        transaction_date=transaction_date,
        discovery_date=discovery_date,
        disputed_amount=disputed_amount,
        transaction_type=transaction_type,
        card_in_possession=card_in_possession,
        pin_compromised=pin_compromised,
        contacted_merchant=contacted_merchant,
        police_report_filed=police_report_filed,
        written_statement_provided=written_statement_provided,
        provisional_credit_eligible=provisional_credit_eligible,
        provisional_credit_issued=provisional_credit_eligible,
        provisional_credit_amount=disputed_amount if provisional_credit_eligible else None,
        customer_max_liability_amount=customer_max_liability_amount,
        card_action=card_action,
        is_fraud_category=fraud,
        pin_shared_voluntarily=shared,
        status="OPEN",
    )
    unreported = fraud and not police_report_filed and disputed_amount > _POLICE_ABOVE
    return receipt(
        "The dispute is filed.",
        "The customer gave the PIN away, which may raise their liability." if shared else "",
        f"Advise a police report, as this is fraud above ${_POLICE_ABOVE}." if unreported else "",
        dispute=dispute.dispute_id,
        transaction=transaction_id,
        account=account_id,
        category=dispute_category,
        amount=money(disputed_amount),
        card_action=card_action,
        provisional_credit="in full, within 10 business days"
        if provisional_credit_eligible
        else "none; the guidelines on provisional credit for debit cards say why",
    )


def submit_cash_back_dispute_0589(db: BankDb, user_id: str, transaction_id: str) -> str:
    """Dispute the cash back that one transaction earned."""
    case = _case(db, user_id, transaction_id)
    if case["dispute_id"] in db.cash_back_disputes:
        return f"The cash back on {transaction_id} has been disputed already."
    settings = db.task_config.get("dispute_settings")
    if settings and settings.auto_resolve_disputes:
        case |= {"status": "RESOLVED", "resolution": "APPROVED"}
        news = "The dispute was reviewed and upheld. The rewards have yet to be corrected."
    else:
        case |= {"status": "SUBMITTED"}
        news = "The dispute is waiting for review."
    return receipt(news, **db.cash_back_disputes.add(**case).given())


def get_user_dispute_history_7291(db: BankDb, user_id: Text) -> str:
    """List a customer's credit card disputes, with their reasons, dates and statuses."""
    return listing("Credit card disputes", db.transaction_disputes.where(user_id=user_id))


def get_debit_dispute_status_7483(db: BankDb, user_id: Text) -> str:
    """List a customer's debit card disputes, with their sums, statuses and provisional credits."""
    return listing("Debit card disputes", db.debit_card_disputes.where(user_id=user_id))


def get_atm_deposit_images_8473(db: BankDb, transaction_id: Text) -> str:
    """Ask for the pictures that an ATM took of a deposit's envelope and checks."""
    entry = db.bank_account_transaction_history[transaction_id]
    if entry.type != "atm_deposit":
        raise ToolError(f"Transaction {transaction_id} is not a deposit at an ATM.")
    if db.bank.name.upper().replace("-", "") not in entry.description.upper().replace("-", ""):
        raise ToolError(
            f"Only {db.bank.name}'s own ATMs keep pictures. For another operator's, send a "
            "chargeback request to its network."
        )
    return receipt(
        "There are no pictures: they are kept for 90 days, and some deposits get none.",
        "A dispute will rest on the customer's statement and the ATM's journal, and may be slower.",
        transaction=transaction_id,
        ATM=entry.description,
        date=entry.date,
        amount_recorded=money(abs(entry.amount)),
    )
