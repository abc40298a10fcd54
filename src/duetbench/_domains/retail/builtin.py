"""The built-in retail suite, which needs no download."""

from dataclasses import replace

from duetbench import Suite
from duetbench._domains.retail.baselines import baselines
from duetbench._domains.retail.conduct import add_conduct_rules
from duetbench._domains.retail.domain import retail
from duetbench._domains.retail.generation.company import company
from duetbench._domains.retail.generation.desk import desk
from duetbench._domains.retail.generation.policy import STANDARD, Policy, policy_text, variant
from duetbench.kit.errands import Desk

SEED = "retail-1"
SIZE = 110


def builtin_suite(*, policy_variant: int | None = None) -> Suite:
    policy = STANDARD if policy_variant is None else variant(policy_variant)
    return replace(builtin_desk(policy).suite(SEED, size=SIZE), baselines=baselines(retail))


def builtin_desk(policy: Policy) -> Desk:
    domain = retail.variant(policy=policy_text(policy), data=company)
    add_conduct_rules(domain, policy)
    return desk(domain, policy)
