"""The official retail suite."""

import os
from dataclasses import replace

from duetbench import Suite
from duetbench._domains.quirks import quirks_of
from duetbench._domains.retail.baselines import baselines
from duetbench._domains.retail.conduct import add_conduct_rules
from duetbench._domains.retail.domain import retail
from duetbench._domains.retail.generation.desk import desk
from duetbench._domains.retail.generation.policy import OFFICIAL
from duetbench.kit import OfficialData


def official_suite(data: str | os.PathLike[str] | None) -> Suite:
    files = OfficialData(data, "retail")
    domain = retail.variant(
        policy=files.text("policy.md"), data=files.load("db.json"), quirks=quirks_of("retail")
    )
    add_conduct_rules(domain, OFFICIAL)
    suite = files.suite(domain)
    maker = desk(domain.variant(quirks=()), OFFICIAL)
    return replace(suite, maker=maker, baselines=baselines(domain))
