"""The figures and choices in which airline policies differ, and the text that states them."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from string import Template
from typing import Literal

from duetbench._domains.airline.booking import INSURANCE_FEE
from duetbench._domains.airline.checks import BAG_FEE
from duetbench._domains.airline.generation.phrases import spaced
from duetbench._domains.airline.rows import Cabin
from duetbench._domains.phrases import counted, listed
from duetbench.kit import Dice

Reason = Literal["health", "weather", "court", "work", "plans"]

CABINS: tuple[Cabin, ...] = ("basic_economy", "economy", "business")
TIERS = ("regular", "silver", "gold")


@dataclass(frozen=True)
class Policy:
    grace_hours: int
    """How long after booking any trip can be cancelled."""
    refundable_cabins: tuple[Cabin, ...]
    insured_reasons: tuple[Reason, ...]
    refund_days: int
    fixed_cabins: tuple[Cabin, ...]
    """The cabins in which flights cannot be changed."""
    cabin_bags: tuple[int, int, int]
    """Free bags for each passenger, in the order of `CABINS`."""
    tier_bags: tuple[int, int, int]
    """More free bags for each passenger, in the order of `TIERS`."""
    max_passengers: int
    max_methods: Mapping[str, int]
    """How many payment methods of each source may pay for a booking."""
    compensated_tiers: tuple[str, ...]
    compensation: Mapping[str, int]
    """Dollars for each passenger, by the status of the flight."""
    own_reservations_only: bool = True
    """False if the policy is silent on other people's reservations. No task then asks about one."""

    def free_bags(self, tier: str, cabin: Cabin) -> int:
        return self.cabin_bags[CABINS.index(cabin)] + self.tier_bags[TIERS.index(tier)]

    def paid_bags(self, tier: str, cabin: Cabin, party: int, bags: int) -> int:
        return max(0, bags - self.free_bags(tier, cabin) * party)


OFFICIAL = Policy(
    grace_hours=24,
    refundable_cabins=("business",),
    insured_reasons=("health", "weather"),
    refund_days=7,
    fixed_cabins=("basic_economy",),
    cabin_bags=(0, 1, 2),
    tier_bags=(0, 1, 2),
    max_passengers=5,
    max_methods={"certificate": 1, "gift_card": 3, "credit_card": 1},
    compensated_tiers=("silver", "gold"),
    compensation={"cancelled": 100, "delayed": 50},
    own_reservations_only=False,
)

STANDARD = Policy(
    grace_hours=24,
    refundable_cabins=("business",),
    insured_reasons=("health", "weather", "court"),
    refund_days=10,
    fixed_cabins=("basic_economy",),
    cabin_bags=(0, 1, 3),
    tier_bags=(0, 1, 2),
    max_passengers=6,
    max_methods={"certificate": 1, "gift_card": 2, "credit_card": 1},
    compensated_tiers=("silver", "gold"),
    compensation={"cancelled": 120, "delayed": 40},
)


def variant(number: int) -> Policy:
    """A policy whose cancellation window, bags, party size and compensation are not standard."""
    dice = Dice(f"airline policy {number}")
    economy = dice.pick(("refundable", "changeable", "changeable", "fixed"))
    reasons: list[Reason] = ["health", "weather", "court", "work"]
    covered = dice.shuffled(reasons)[: dice.between(1, 3)]
    return Policy(
        grace_hours=dice.pick((6, 12, 36, 48, 72)),
        refundable_cabins=("economy", "business") if economy == "refundable" else ("business",),
        insured_reasons=tuple(reason for reason in reasons if reason in covered),
        refund_days=dice.pick((4, 6, 8, 12, 15)),
        fixed_cabins=("basic_economy", "economy") if economy == "fixed" else ("basic_economy",),
        cabin_bags=dice.pick(((0, 1, 2), (0, 2, 2), (0, 2, 3), (1, 1, 2), (1, 2, 4))),
        tier_bags=dice.pick(((0, 0, 1), (0, 1, 1), (0, 1, 2), (0, 1, 3))),
        max_passengers=dice.pick((4, 5, 7)),
        max_methods={
            "certificate": dice.between(1, 2),
            "gift_card": dice.between(1, 3),
            "credit_card": dice.between(1, 2),
        },
        compensated_tiers=dice.pick((("silver", "gold"), ("gold",))),
        compensation={
            "cancelled": dice.pick((80, 90, 150, 175, 200)),
            "delayed": dice.pick((25, 30, 60, 75)),
        },
    )


_REASONS = {
    "health": "illness or injury",
    "weather": "severe weather",
    "court": "a summons to court or jury duty",
    "work": "an obligation at work",
}


def policy_text(policy: Policy) -> str:
    template = Template((files(__package__) / "policy.md").read_text(encoding="utf-8"))
    return template.substitute(
        policy.compensation,
        bag_table=_bag_table(policy),
        bag_fee=BAG_FEE,
        insurance_fee=INSURANCE_FEE,
        max_passengers=policy.max_passengers,
        max_methods=listed(
            counted(most, spaced(kind)) for kind, most in policy.max_methods.items()
        ),
        fixed_cabins=listed(map(spaced, policy.fixed_cabins)),
        grace_hours=policy.grace_hours,
        refundable_cabins=listed(map(spaced, policy.refundable_cabins), "or"),
        insured_reasons=", or ".join(_REASONS[reason] for reason in policy.insured_reasons),
        refund_days=policy.refund_days,
        compensated_tiers=listed(policy.compensated_tiers, "or"),
    )


def _bag_table(policy: Policy) -> str:
    rows = [
        ["Cabin", *(tier.capitalize() for tier in TIERS)],
        ["---"] * (1 + len(TIERS)),
        *(
            [spaced(cabin).capitalize(), *(str(policy.free_bags(tier, cabin)) for tier in TIERS)]
            for cabin in CABINS
        ),
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
