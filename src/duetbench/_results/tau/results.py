"""Reading the results of τ-bench and tau2-bench, in every form that people have them."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from duetbench._core.episode.events import Event, Message, Mode
from duetbench._core.errors import InputError, explain
from duetbench._core.usage import Usage
from duetbench._grading.record import Record
from duetbench._grading.verdict import Grade, Judgment, Verdict
from duetbench._results.damaged_json import parse, read_text
from duetbench._results.folder.manifest import FORMAT, Manifest
from duetbench._results.tau import of_2024 as tau_2024
from duetbench._results.tau.events import read_events
from duetbench._results.tau.leaderboard import FILE
from duetbench._results.tau.run import TauRun, first_few
from duetbench._results.tau.schema import AGENTS, LATER_FIELDS, Info, Simulation
from duetbench._results.tau.tasks import bare_task, source_of

_TOLERANCE = 1e-6
_LARGEST_TRIAL = 10_000


def read_results(path: Path) -> TauRun:
    """A results file or folder. Whatever is whole in a damaged one is kept."""
    file = _file_in(path) if path.is_dir() else path
    problems: list[str] = []
    text = read_text(file, problems)
    content, whole = parse(text)
    first = content[0] if isinstance(content, list) and content else None
    if _holds_its_task(content):
        return _from_lines(path, re.split(r"\r\n?|\n", text), problems)
    if not whole:
        problems.append(f"{file.name} is cut off or damaged. What follows that place is missing.")
    if _holds_its_task(first):
        return _from_lines(path, map(json.dumps, content), problems)
    if isinstance(first, dict) and "traj" in first:
        return _from_2024(path, content, problems)
    if isinstance(content, dict) and "info" in content and {"tasks", "simulations"} & set(content):
        return _from_results(path, file, content, problems)
    if not whole and content is not None:
        raise InputError(f"{file} is not a τ results file, or is cut off before its first result.")
    if content is None:
        start = text.strip()[:20]
        cause = f"it begins with {start!r}, where JSON has [ or {{" if start else "it is empty"
        raise InputError(f"{file} is not a τ results file: {cause}.")
    raise InputError(
        f"{file} is not a τ results file. Give the JSON file or folder that τ-bench or tau2-bench "
        "saved."
    )


def _holds_its_task(episode: Any) -> bool:
    has_task = isinstance(episode, dict) and isinstance(episode.get("task"), dict)
    return has_task and not {"messages", "ticks"}.isdisjoint(episode)


def _file_in(folder: Path) -> Path:
    for name in "results.json", "results.json.gz":
        if (folder / name).is_file():
            return folder / name
    inner = sorted(f.parent for name in ("run.json", FILE) for f in folder.glob(f"*/{name}"))
    raise InputError(
        f"{folder} is neither one run nor τ results: it has no run.json or results.json."
        + (f" Name one of its folders, such as {inner[0]}." if inner else "")
    )


def _from_results(
    path: Path, file: Path, content: Mapping[str, Any], problems: list[str]
) -> TauRun:
    try:
        info = Info.model_validate(content["info"])
    except ValidationError as error:
        raise InputError(f"{file} is not a τ results file. In its info, {explain(error)}") from None
    mode = info.mode
    tasks: dict[str, dict[str, Any]] = {}
    for number, task in enumerate(_listed(content, "tasks", file), 1):
        with _skipping(f"Task {number} of the file", problems):
            tasks.setdefault(str(task["id"]), task)

    stored = _listed(content, "simulations", file)
    named = ((f"Episode {number}", source) for number, source in enumerate(stored, 1))
    episodes, later = [], _later_field(content["info"])
    for name, source in named if stored else _files(file.parent / "simulations", problems):
        with _skipping(name, problems):
            simulation = Simulation.model_validate(source)
            episodes.append(_record(simulation, tasks.get(simulation.task_id), mode))
            later = later or _later_field(source)

    index = _listed(content, "simulation_index", file)
    indexed = {str(entry.get("id")) for entry in index if isinstance(entry, dict)}
    if lost := indexed - {episode.id for episode in episodes}:
        problems.append(f"Episodes in the index that are missing: {first_few(sorted(lost))}.")
    if problems and info.num_trials and tasks:
        planned = info.num_trials * len(tasks)
        problems.append(f"{len(episodes)} of {planned} planned episodes could be read.")
    setup = {
        "agent": info.agent_info.llm or info.agent_info.implementation,
        "customer": None if mode == "no-user" else info.user_info.llm,
        "agent_implementation": info.agent_info.implementation,
        "customer_implementation": info.user_info.implementation,
        **info.model_dump(include={"max_steps", "max_errors", "seed", "git_commit"}),
        "retrieval": info.retrieval_config,
    }
    if native := info.audio_native_config:
        setup["agent"] = "/".join(filter(None, [native.provider, native.model])) or setup["agent"]
        setup["voice"] = {"name": info.speech_complexity or "unknown"}
    setup = {key: value for key, value in setup.items() if value is not None}
    episodes = _numbered(episodes, problems)
    task_ids = list(dict.fromkeys([*tasks, *(one.task_id for one in episodes)]))
    domain, own = info.environment_info.domain_name, _exported_from(path, info)
    return TauRun(
        path, domain, mode, info.num_trials, setup, task_ids, episodes, problems, info, own, later
    )


def _later_field(source: Mapping[str, Any]) -> str | None:
    """2.0 leaves these fields empty when it saves an older file again."""
    return next((name for name in LATER_FIELDS if source.get(name)), None)


def _exported_from(path: Path, info: Info) -> Manifest | None:
    if not (fields := info.duetbench):
        return None
    if isinstance(written_in := fields.get("format"), int) and written_in > FORMAT:
        raise InputError(
            f"{path} is an export of a run in format {written_in}, and this duetbench reads up to "
            f"{FORMAT}. Upgrade duetbench."
        )
    try:
        return Manifest.model_validate(fields)
    except ValidationError as error:
        raise InputError(f"{path} is damaged in info.duetbench: {explain(error)}") from None


def _listed(content: Mapping[str, Any], key: str, path: Path) -> list[Any]:
    items = content.get(key) or []
    if not isinstance(items, list):
        raise InputError(f"{path} is not a τ results file: {key!r} is not a list.")
    return items


def _files(folder: Path, problems: list[str]) -> Iterator[tuple[str, Any]]:
    for file in sorted([*folder.glob("*.json"), *folder.glob("*.json.gz")]):
        source, whole = parse(read_text(file, problems))
        if whole:
            yield file.name, source
        else:
            problems.append(f"{file.name} is cut off or damaged, and was left out.")


def _from_2024(path: Path, rows: Sequence[Any], problems: list[str]) -> TauRun:
    read: list[Record] = []
    tasks: dict[str, dict[str, Any]] = {}
    for number, row in enumerate(rows, 1):
        with _skipping(f"Episode {number}", problems):
            simulation = Simulation.model_validate(tau_2024.as_simulation(row))
            task = tau_2024.as_task(row)
            read.append(_record(simulation, task, "default"))
            if task:
                tasks[simulation.task_id] = task
    messages = [event for one in read for event in one.events if isinstance(event, Message)]
    if any(m.side == "customer" and m.text.startswith("API output:") for m in messages):
        problems.append("This agent wrote its tool calls as text, so they cannot be graded again.")
        tasks.clear()
        read = [one.model_copy(update=bare_task(one.task_id, None)) for one in read]
    names = [call.name for message in messages for call in message.calls]
    names += [a["name"] for task in tasks.values() for a in task["evaluation_criteria"]["actions"]]
    domain = tau_2024.infer_domain(map(str, names))
    for place, one in enumerate(read):
        if source_of(one.task) is None:  # A crashed trial is stored without its task.
            read[place] = one.model_copy(update=bare_task(one.task_id, tasks.get(one.task_id)))
    read = _numbered(read, problems)
    counts = Counter(episode.task_id for episode in read)
    trials = max(counts.values(), default=None)
    return TauRun(path, domain, "default", trials, {}, list(counts), read, problems)


def _from_lines(path: Path, lines: Iterable[str], problems: list[str]) -> TauRun:
    """One episode a line, each with its own task, domain and mode."""
    read: list[Record] = []
    domains: set[str | None] = set()
    later = None
    models: dict[str, set[str]] = {"agent": set(), "customer": set()}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        with _skipping(f"Line {number}", problems):
            row = json.loads(line)
            own = {
                "task_id": row["task"]["id"],
                "reward_info": {"reward": row.get("recorded_reward")},
            }
            mode: Mode = "default" if row.get("ticks") else row.get("mode") or "default"
            if mode not in AGENTS:
                problems.append(
                    f"Line {number} was left out: its mode is {mode!r}, and not one of "
                    f"{', '.join(AGENTS)}."
                )
                continue
            later = later or _later_field(row)
            read.append(_record(Simulation.model_validate(own | row), row["task"], mode))
            domains.add(str(row["domain"]) if row.get("domain") else None)
            models["agent"].add(str(row.get("agent_model") or ""))
            models["customer"].add(str(row.get("user_model") or ""))
    modes = Counter(one.mode for one in read)
    return TauRun(
        path=path,
        domain=domains.pop() if len(domains) == 1 else None,
        mode=modes.most_common(1)[0][0] if modes else "default",
        trials=None,
        setup={
            role: first_few(sorted(names - {""})) for role, names in models.items() if any(names)
        },
        task_ids=list(dict.fromkeys(episode.task_id for episode in read)),
        episodes=_numbered(read, []),  # Lines from several runs share trial numbers.
        problems=problems,
        later_field=later,
    )


@contextmanager
def _skipping(name: str, problems: list[str]) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        problems.append(f"{name} was left out: {explain(error)}")
    except InputError as error:
        problems.append(f"{name} was left out: {error}")
    except KeyError as error:
        problems.append(f"{name} was left out: it has no {error}.")
    except (ValueError, TypeError, AttributeError, RecursionError):
        problems.append(f"{name} is cut off or damaged, and was left out.")


def _record(simulation: Simulation, task: dict[str, Any] | None, mode: Mode) -> Record:
    events = read_events(simulation, mode)
    return Record.model_construct(
        id=simulation.id,
        task_id=simulation.task_id,
        trial=-1 if simulation.trial is None else simulation.trial,
        seed=simulation.seed or 0,
        mode=mode,
        events=events,
        judgments=tuple(_judgments(simulation, task)),
        grade=Grade(reference=_verdict(simulation)),
        usage=_usage(simulation, events),
        seconds=simulation.duration or 0.0,
        **bare_task(simulation.task_id, task),
    )


def _verdict(simulation: Simulation) -> Verdict:
    """The recorded reward, as tau2-bench counts it."""
    if simulation.reward_info is None or (reward := simulation.reward_info.reward) is None:
        return None
    return 1 if 1 - _TOLERANCE <= reward <= 1 + _TOLERANCE else 0


def _judgments(simulation: Simulation, task: Mapping[str, Any] | None) -> Iterator[Judgment]:
    """The judge sometimes misquotes a statement, so such a ruling is matched to it by order."""
    if own := simulation.info and simulation.info.duetbench:
        yield from (Judgment(one.statement, one.holds, one.reason) for one in own.judgments)
        return
    rulings = (simulation.reward_info and simulation.reward_info.nl_assertions) or []
    if not rulings:
        return
    statements = ((task or {}).get("evaluation_criteria") or {}).get("nl_assertions") or []
    quoted = {ruling.nl_assertion for ruling in rulings}
    unquoted = (str(statement) for statement in statements if statement not in quoted)
    for ruling in rulings:
        text = ruling.nl_assertion
        statement = text if text in statements else next(unquoted, text)
        yield Judgment(statement, ruling.met, ruling.justification)


def _usage(simulation: Simulation, events: Sequence[Event]) -> dict[str, Usage]:
    usage: defaultdict[str, Usage] = defaultdict(Usage)
    for event in events:
        if isinstance(event, Message) and event.usage:
            usage[event.side] += event.usage
    for side, cost in (("agent", simulation.agent_cost), ("customer", simulation.user_cost)):
        if cost and side not in usage:
            usage[side] = Usage(dollars=cost)
    return dict(usage)


def _numbered(episodes: list[Record], problems: list[str]) -> list[Record]:
    """Give every episode an id, and a trial number that no other of its task has.

    The file's numbers are kept, unless those of a task repeat or are missing.
    """
    pairs = Counter((one.task_id, one.trial) for one in episodes)
    repeated = {task_id for (task_id, trial), count in pairs.items() if count > 1 and trial >= 0}
    if repeated:
        problems.append(
            "Some tasks have the same trial more than once, and each copy is counted: "
            f"{first_few(sorted(repeated))}."
        )
    afresh = repeated | {task_id for task_id, trial in pairs if not 0 <= trial <= _LARGEST_TRIAL}
    seen: Counter[str] = Counter()
    numbered = []
    for one in episodes:
        trial = seen[one.task_id] if one.task_id in afresh else one.trial
        seen[one.task_id] += 1
        name = one.id or f"{one.task_id}-{trial}"
        numbered.append(one.model_copy(update={"trial": trial, "id": name}))
    return numbered
