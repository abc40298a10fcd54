"""Field-level differences between JSON values."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

Path = tuple[str | int, ...]

ABSENT: Any = object()


@dataclass(frozen=True, slots=True)
class Change:
    """One value that differs. The path is the table, the row's key if it has one, then fields."""

    path: Path
    before: Any = None
    after: Any = None
    op: Literal["set", "add", "remove"] = "set"

    @property
    def where(self) -> str:
        return ".".join(map(str, self.path))

    def overlaps(self, other: "Change") -> bool:
        """Whether the two are at the same place, or one lies inside the other."""
        return all(a == b for a, b in zip(self.path, other.path, strict=False))

    def sides(self) -> tuple[str, str]:
        """The old and the new value, for people."""
        before, after = (json.dumps(v, ensure_ascii=False) for v in (self.before, self.after))
        return (
            "nothing" if self.op == "add" else before,
            "nothing" if self.op == "remove" else after,
        )


def diff(before: Any, after: Any, path: Path = ()) -> Iterator[Change]:
    """Every difference, exactly: 2, 2.0 and true are three values.

    Lists of one length are compared member by member, and others as a whole.
    """
    if before is ABSENT or after is ABSENT:
        if after is not ABSENT:
            yield Change(path, None, after, "add")
        elif before is not ABSENT:
            yield Change(path, before, None, "remove")
    elif type(before) is not type(after):
        yield Change(path, before, after)
    elif isinstance(before, dict):
        for key, old in before.items():
            new = after.get(key, ABSENT)
            if old is not new and not (isinstance(old, str) and old == new):
                yield from diff(old, new, (*path, key))
        for key in after:
            if key not in before:
                yield Change((*path, key), None, after[key], "add")
    elif isinstance(before, list) and len(before) == len(after):
        for index, (old, new) in enumerate(zip(before, after, strict=True)):
            yield from diff(old, new, (*path, index))
    elif before != after:
        yield Change(path, before, after)
