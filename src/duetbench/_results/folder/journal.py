"""`journal.jsonl`: the moves of episodes under way, so that no paid reply is lost."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from duetbench._core.episode.events import Event
from duetbench._results.folder.lines import Lines, whole_lines
from duetbench._system.atomic import replacing

Trial = tuple[str, int]
"""A task's id and a trial's number."""

_SPARE_BYTES = 16 * 2**20


@dataclass(frozen=True, slots=True)
class Note:
    """What one attempt has added since its last note."""

    task_id: str
    trial: int
    attempt: int
    """How many attempts at the trial had been saved. Saving another makes this note obsolete."""
    step: int
    """The place of the first of these events in the log."""
    events: tuple[Event, ...]

    def line(self) -> bytes:
        return _notes().serializer.to_json(self, exclude_none=True) + b"\n"


@cache
def _notes() -> TypeAdapter[Note]:
    return TypeAdapter(Note)


class Journal:
    """It holds little more than the episodes under way, and is gone when there are none."""

    def __init__(
        self, path: Path, is_live: Callable[[Note], bool], sync_episodes: Callable[[], None]
    ) -> None:
        self._path, self._sync_episodes = path, sync_episodes
        self._live: dict[Trial, list[bytes]] = {}
        self._file: Lines | None = None
        self._limit = 0
        for _, line in whole_lines(path):
            try:
                note = _notes().validate_json(line)
            except ValidationError:  # A power cut can leave such a line. `events` stops at the gap.
                continue
            if is_live(note):
                self._live.setdefault((note.task_id, note.trial), []).append(line)

    @property
    def trials(self) -> list[Trial]:
        return list(self._live)

    def add(self, trial: Trial, line: bytes) -> None:
        if self._file is None or self._file.size > self._limit:
            self._file = self._compacted()
        self._file.add(line)
        self._live.setdefault(trial, []).append(line)

    def events(self, trial: Trial, step: int) -> Iterator[Event]:
        """What was noted of the trial from this step on, as far as it is unbroken."""
        for line in self._live.get(trial, ()):
            note = _notes().validate_json(line)
            if note.step != step:
                return
            step += len(note.events)
            yield from note.events

    def forget(self, trial: Trial) -> None:
        self._live.pop(trial, None)

    def close(self) -> None:
        self._release()
        if not self._live:
            self._path.unlink(missing_ok=True)

    def _compacted(self) -> Lines:
        self._release()
        with replacing(self._path) as file:
            file.writelines(line for lines in self._live.values() for line in lines)
            size = file.tell()
        self._limit = 2 * size + _SPARE_BYTES
        return Lines(self._path, size)

    def _release(self) -> None:
        self._sync_episodes()  # Obsolete notes may go only once their episodes are on the disk.
        file, self._file = self._file, None
        if file:
            file.close()
