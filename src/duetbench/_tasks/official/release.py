"""The pinned release of tau2-bench: which files it has, and where they are kept."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib import resources
from pathlib import Path
from typing import TypeVar

from duetbench._system.environment import cache_folder

N = TypeVar("N")

VERSION = "1.0.1"
COMMIT = "fc0055dc4e0a316c3f83133267fbd6faaa770992"
NAMES = {"banking": "banking_knowledge"}
"""What the release calls a domain, where that is not our name."""


def tau_name(domain: str) -> str:
    return NAMES.get(domain, domain)


def own_name(domain: N) -> N | str:
    """Our name for a domain that was named as tau2-bench does. Anything else is left alone."""
    return next((ours for ours, theirs in NAMES.items() if theirs == domain), domain)


@dataclass(frozen=True)
class ReleaseFile:
    """One file, or numbered files such as `task_{001..009}.json` under one digest."""

    sha256: str
    size: int
    name: str

    @property
    def paths(self) -> list[str]:
        numbered = re.fullmatch(r"(.*)\{(\d+)\.\.(\d+)\}(.*)", self.name)
        if numbered is None:
            return [self.name]
        numbers = range(int(numbered[2]), int(numbered[3]) + 1)
        return [f"{numbered[1]}{number:0{len(numbered[2])}}{numbered[4]}" for number in numbers]

    def matches(self, contents: Iterable[bytes]) -> bool:
        return hashlib.sha256(b"".join(contents)).hexdigest() == self.sha256


def files(domain: str | None = None) -> list[ReleaseFile]:
    """What one domain needs, or all of them."""
    return [
        item
        for item in _table()
        if domain is None or "/domains/" not in item.name or f"/domains/{domain}/" in item.name
    ]


@cache
def _table() -> list[ReleaseFile]:
    lines = (resources.files(__package__) / "release.txt").read_text(encoding="utf-8").splitlines()
    rows = (line.split(" ", 2) for line in lines if not line.startswith("#"))
    return [ReleaseFile(sha256, int(size), name) for sha256, size, name in rows]


def cached_release() -> Path:
    """The folder that `fetch` fills. It is laid out like a checkout."""
    return cache_folder() / f"tau2-bench-{VERSION}"
