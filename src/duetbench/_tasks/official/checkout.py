"""A tau2-bench checkout, or a folder laid out like one, and whether it is the pinned release."""

import os
from pathlib import Path

from duetbench._core.errors import InputError
from duetbench._system.environment import environment
from duetbench._tasks.official import release

_READ_WHOLE = ("/tasks/", "/documents/")
"""Folders in which a missing file would otherwise go unnoticed."""


class MissingData(InputError):
    """No folder of official data was named, and the cache does not have it."""

    def __init__(self, domain: str) -> None:
        super().__init__(
            "The official suite needs the official data. Run `duet data fetch`, or pass --data or "
            f"set DUETBENCH_DATA to a tau2-bench v{release.VERSION} checkout."
        )
        self.domain = domain


class Checkout:
    """Reads files by their paths in the repository, and remembers them to tell the version."""

    def __init__(self, root: str | os.PathLike[str] | None, domain: str) -> None:
        named = root or environment().get("DUETBENCH_DATA")
        top = Path(named).expanduser() if named else _cached(domain)
        self._domain = domain
        self._read: dict[str, bytes] = {}
        if (top / "tau2" / "domains").is_dir():  # The data folder itself, as in TAU2_DATA_DIR.
            self._data, self.root = top, top.resolve().parent
        else:
            self._data, self.root = top / "data", top

    def path(self, name: str) -> Path:
        first, _, rest = name.partition("/")
        return self._data / rest if first == "data" else self.root / name

    def text(self, name: str) -> str:
        try:
            return self._content(name).decode("utf-8-sig")
        except OSError as error:
            raise InputError(f"Cannot read {self.path(name)}: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise InputError(f"{self.path(name)} is damaged: it is not UTF-8 text.") from None

    def is_released(self, prefix: str) -> bool:
        """Whether the files read so far whose paths start like this are the release's."""
        return not self._differing(prefix)

    def version(self) -> str:
        """The version, if every file read so far is that release's. Otherwise which are not."""
        names = [name.rpartition("/")[2] for name in self._differing()]
        if not names:
            return release.VERSION
        if len(names) == 1:
            return f"not {release.VERSION}: {names[0]} differs"
        if len(names) > 3:
            names[2:] = [f"{len(names) - 2} more"]
        return f"not {release.VERSION}: {', '.join(names[:-1])} and {names[-1]} differ"

    def _differing(self, prefix: str = "") -> list[str]:
        unknown, changed = {name for name in self._read if name.startswith(prefix)}, []
        folders = tuple(part for part in _READ_WHOLE if any(part in name for name in unknown))
        for item in release.files(self._domain):
            if not unknown.isdisjoint(item.paths) or any(part in item.name for part in folders):
                unknown.difference_update(item.paths)
                if not self._matches(item):
                    changed.append(item.name)
        return [*changed, *sorted(unknown)]

    def _matches(self, item: release.ReleaseFile) -> bool:
        try:
            return item.matches(map(self._content, item.paths))
        except OSError:
            return False

    def _content(self, name: str) -> bytes:
        if name not in self._read:  # Git for Windows checks files out with CRLF.
            self._read[name] = self.path(name).read_bytes().replace(b"\r\n", b"\n")
        return self._read[name]


def _cached(domain: str) -> Path:
    root = release.cached_release()
    if not all((root / path).is_file() for e in release.files(domain) for path in e.paths):
        raise MissingData(domain)
    return root
