"""What models answered, kept on disk by model and content."""

import hashlib
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress

from duetbench._core.errors import warn
from duetbench._system.environment import cache_folder

_BUSY_SECONDS = 60


class Cache:
    """One SQLite file a model. A stored answer is never replaced, so all processes agree."""

    def __init__(self, model: str) -> None:
        """`model` names the model and every setting that could change its answers."""
        name = hashlib.sha256(model.encode()).hexdigest()[:24]
        self.file = cache_folder() / "retrieval" / f"{name}.sqlite"
        self._warned = False

    def read(self, texts: Sequence[str]) -> dict[str, bytes]:
        """The stored answers, for those of the texts that have one."""
        return self._exchange({}, texts)

    def keep(self, answers: Mapping[str, bytes]) -> dict[str, bytes]:
        """Store answers and return them, or another process's where that stored one first."""
        return {**answers, **self._exchange(answers, list(answers))}

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Makes other processes wait, so that they do not pay a model for the same answers."""
        from filelock import FileLock

        with ExitStack() as stack:
            with suppress(OSError):
                stack.enter_context(FileLock(self.file.with_suffix(".lock")))
            yield

    def _exchange(self, new: Mapping[str, bytes], wanted: Sequence[str]) -> dict[str, bytes]:
        try:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.file, timeout=_BUSY_SECONDS)) as db, db:
                db.execute("CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, answer BLOB)")
                for text, answer in new.items():
                    db.execute("INSERT OR IGNORE INTO answers VALUES (?, ?)", (_key(text), answer))
                query = "SELECT answer FROM answers WHERE key = ?"
                rows = {text: db.execute(query, (_key(text),)).fetchone() for text in wanted}
                return {text: row[0] for text, row in rows.items() if row}
        except (OSError, sqlite3.Error) as error:
            if not self._warned:
                self._warned = True
                warn(
                    f"Going on without the cache {self.file}: {error}. Delete it, or set "
                    "DUETBENCH_CACHE to another folder."
                )
            return {}


def _key(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()
