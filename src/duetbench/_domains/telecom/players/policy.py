"""What the playbook reads in its policy."""

import re
from functools import lru_cache

from duetbench._domains.telecom.policy import STANDARD, Policy


@lru_cache(maxsize=64)
def read_policy(prompt: str) -> Policy:
    limit = re.search(r"(?:at most|maximum)[^.\n]*?(\d+(?:\.\d+)?) ?GB", prompt)
    grace = re.search(r"contract ended more than (\d+) days ago", prompt)
    return Policy(
        top_up_limit_gb=float(limit[1]) if limit else STANDARD.top_up_limit_gb,
        grace_days=int(grace[1]) if grace else 0,
        collects_several_bills="more than one overdue bill" not in prompt,
    )
