"""Results files of τ-bench and tau2-bench, in every form that people have them."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from duetbench._core.episode.events import Event, Message, Mode
from duetbench._core.errors import InputError, explain
from duetbench._core.usage import Usage
from duetbench._grading.verdict import Judgment, Verdict
from duetbench._results.damaged_json import parse, read_text
from duetbench._results.tau import of_2024 as tau_2024
from duetbench._results.tau.events import INFRASTRUCTURE_ERROR, read_events
from duetbench._results.tau.leaderboard import FILE
from duetbench._results.tau.schema import Info, Simulation

UNOFFICIAL = "duetbench-"
"""What the domain's name starts with in our export of any other suite."""

AGENTS: dict[Mode, str] = {
    "default": "llm_agent",
    "no-user": "llm_agent_solo",
    "oracle-plan": "llm_agent_gt",
}
"""What tau2-bench calls the agent of each mode."""

_MODES = {agent: mode for mode, agent in AGENTS.items()}
_TOLERANCE = 1e-6
_LARGEST_TRIAL = 10_000


@dataclass(frozen=True, slots=True)
class TauEpisode:
    id: str
    task_id: str
    trial: int
    """The file's number. Where a task's numbers repeat or are missing, its place among them."""
    seed: int
    domain: str | None
    mode: Mode
    termination: str
    """Why it ended, in tau2-bench's terms."""
    reward: float | None
    task: dict[str, Any] | None
    """The task as the file holds it, in tau2-bench's form."""
    events: tuple[Event, ...]
    judgments: tuple[Judgment, ...]
    usage: dict[str, Usage]
    seconds: float

    @property
    def verdict(self) -> Verdict:
        """The recorded reward, as tau2-bench counts it."""
        if self.reward is None:
            return None
        return 1 if 1 - _TOLERANCE <= self.reward <= 1 + _TOLERANCE else 0


@dataclass(frozen=True)
class TauRun:
    domain: str | None
    """None when the file does not show it, or mixes domains."""
    mode: Mode
    """The commonest, where a file mixes modes."""
    trials: int | None
    """How many were planned for each task."""
    setup: dict[str, Any]
    """Models and limits, for display."""
    task_ids: list[str]
    episodes: list[TauEpisode]
    problems: list[str]
    """What could not be read, in sentences."""
    info: Info | None = None
    """None in the formats that have none."""


def read_results(path: Path) -> TauRun:
    """A results file or folder. Whatever is whole in a damaged one is kept."""
    if path.is_dir():
        found = [path / name for name in ("results.json", "results.json.gz")]
        if not (found := [file for file in found if file.is_file()]):
            inner = sorted(f.parent for name in ("run.json", FILE) for f in path.glob(f"*/{name}"))
            raise InputError(
                f"{path} is neither one run nor τ results: it has no run.json or results.json."
                + (f" Name one of its folders, such as {inner[0]}." if inner else "")
            )
        path = found[0]
    problems: list[str] = []
    text = read_text(path, problems)
    content, whole = parse(text)
    first = content[0] if isinstance(content, list) and content else None
    if isinstance(content, dict) and "task" in content and {"messages", "ticks"} & set(content):
        return _from_lines(text, problems)
    if not whole:
        problems.append(f"{path.name} is cut off or damaged. What follows that place is missing.")
    if isinstance(first, dict) and "traj" in first:
        return _from_2024(content, problems)
    if isinstance(content, dict) and "info" in content and {"tasks", "simulations"} & set(content):
        return _from_results(content, path, problems)
    if not whole and content is not None:
        raise InputError(f"{path} is not a τ results file, or is cut off before its first result.")
    raise InputError(
        f"{path} is not a τ results file. Give the JSON file or folder that τ-bench or tau2-bench "
        "saved."
    )


def _from_results(content: Mapping[str, Any], path: Path, problems: list[str]) -> TauRun:
    try:
        info = Info.model_validate(content["info"])
    except ValidationError as error:
        raise InputError(f"{path} is not a τ results file. In its info, {explain(error)}") from None
    domain = info.environment_info.domain_name
    mode = _MODES.get(info.agent_info.implementation or "", "default")
    tasks: dict[str, dict[str, Any]] = {}
    for number, task in enumerate(_listed(content, "tasks", path), 1):
        with _skipping(f"Task {number} of the file", problems):
            tasks.setdefault(str(task["id"]), task)

    stored = _listed(content, "simulations", path)
    named = ((f"Episode {number}", source) for number, source in enumerate(stored, 1))
    episodes = []
    for name, source in named if stored else _files(path.parent / "simulations", problems):
        with _skipping(name, problems):
            simulation = Simulation.model_validate(source)
            task = tasks.get(simulation.task_id)
            episodes.append(_episode(simulation, task, domain, mode))

    index = _listed(content, "simulation_index", path)
    indexed = {str(entry.get("id")) for entry in index if isinstance(entry, dict)}
    if lost := indexed - {episode.id for episode in episodes}:
        problems.append(f"Episodes in the index that are missing: {_some(sorted(lost))}.")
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
    return TauRun(domain, mode, info.num_trials, setup, task_ids, episodes, problems, info)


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


def _from_2024(rows: Sequence[Any], problems: list[str]) -> TauRun:
    read: list[TauEpisode] = []
    tasks: dict[str, dict[str, Any]] = {}
    for number, row in enumerate(rows, 1):
        with _skipping(f"Episode {number}", problems):
            simulation = Simulation.model_validate(tau_2024.as_simulation(row))
            task = tau_2024.as_task(row)
            read.append(_episode(simulation, task, None, "default"))
            if task:
                tasks[simulation.task_id] = task
    messages = [event for one in read for event in one.events if isinstance(event, Message)]
    if any(m.side == "customer" and m.text.startswith("API output:") for m in messages):
        problems.append("This agent wrote its tool calls as text, so they cannot be graded again.")
        tasks.clear()
        read = [replace(episode, task=None) for episode in read]
    names = [call.name for message in messages for call in message.calls]
    names += [a["name"] for task in tasks.values() for a in task["evaluation_criteria"]["actions"]]
    domain = tau_2024.infer_domain(map(str, names))
    # A crashed trial is stored without its task.
    read = [replace(one, domain=domain, task=one.task or tasks.get(one.task_id)) for one in read]
    read = _numbered(read, problems)
    counts = Counter(episode.task_id for episode in read)
    trials = max(counts.values(), default=None)
    return TauRun(domain, "default", trials, {}, list(counts), read, problems)


def _from_lines(text: str, problems: list[str]) -> TauRun:
    """One episode a line, each with its own task, domain and mode."""
    read: list[TauEpisode] = []
    models: dict[str, set[str]] = {"agent": set(), "customer": set()}
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        with _skipping(f"Line {number}", problems):
            row = json.loads(line)
            own = {
                "task_id": row["task"]["id"],
                "reward_info": {"reward": row.get("recorded_reward")},
            }
            mode: Mode = row["mode"] if row.get("mode") in AGENTS else "default"
            domain = str(row["domain"]) if row.get("domain") else None
            read.append(_episode(Simulation.model_validate(own | row), row["task"], domain, mode))
            models["agent"].add(str(row.get("agent_model") or ""))
            models["customer"].add(str(row.get("user_model") or ""))
    domains, modes = {one.domain for one in read}, Counter(one.mode for one in read)
    return TauRun(
        domain=domains.pop() if len(domains) == 1 else None,
        mode=modes.most_common(1)[0][0] if modes else "default",
        trials=None,
        setup={role: _some(sorted(names - {""})) for role, names in models.items() if any(names)},
        task_ids=list(dict.fromkeys(episode.task_id for episode in read)),
        episodes=_numbered(read, []),  # Lines from several runs share trial numbers.
        problems=problems,
    )


@contextmanager
def _skipping(name: str, problems: list[str]) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        problems.append(f"{name} was left out: {explain(error)}")
    except KeyError as error:
        problems.append(f"{name} was left out: it has no {error}.")
    except (ValueError, TypeError, AttributeError, RecursionError):
        problems.append(f"{name} is cut off or damaged, and was left out.")


def _episode(
    simulation: Simulation, task: dict[str, Any] | None, domain: str | None, mode: Mode
) -> TauEpisode:
    events = read_events(simulation, mode)
    return TauEpisode(
        id=simulation.id,
        task_id=simulation.task_id,
        trial=-1 if simulation.trial is None else simulation.trial,
        seed=simulation.seed or 0,
        domain=domain,
        mode=mode,
        termination=simulation.termination_reason,
        reward=simulation.reward_info.reward if simulation.reward_info else None,
        task=task,
        events=events,
        judgments=tuple(_judgments(simulation, task)),
        usage=_usage(simulation, events),
        seconds=simulation.duration or 0.0,
    )


def _judgments(simulation: Simulation, task: Mapping[str, Any] | None) -> Iterator[Judgment]:
    """The file holds each statement as the judge quoted it, which is not always word for word."""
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


def _numbered(episodes: list[TauEpisode], problems: list[str]) -> list[TauEpisode]:
    """Give every episode an id, and a trial number that no other of its task has."""
    pairs = Counter((one.task_id, one.trial) for one in episodes)
    repeated = {task_id for (task_id, trial), count in pairs.items() if count > 1 and trial >= 0}
    if repeated:
        problems.append(
            "Some tasks have the same trial more than once, and each copy is counted: "
            f"{_some(sorted(repeated))}."
        )
    afresh = repeated | {task_id for task_id, trial in pairs if not 0 <= trial <= _LARGEST_TRIAL}
    seen: Counter[str] = Counter()
    numbered = []
    for one in episodes:
        trial = seen[one.task_id] if one.task_id in afresh else one.trial
        seen[one.task_id] += 1
        numbered.append(replace(one, trial=trial, id=one.id or f"{one.task_id}-{trial}"))
    return numbered


def recorded_counts(run: TauRun) -> tuple[list[tuple[int, int, int]], list[str]]:
    """Each task's (passed, graded, planned) as tau2-bench counts them, and what that leaves out."""
    verdicts: defaultdict[str, list[Verdict]] = defaultdict(list)
    for episode in run.episodes:
        if episode.termination != INFRASTRUCTURE_ERROR:
            verdicts[episode.task_id].append(episode.verdict)
    counts = [
        (task.count(1), len(task) - task.count(None), len(task)) for task in verdicts.values()
    ]
    sizes = [planned for _, _, planned in counts]
    notes = []
    if errors := len(run.episodes) - sum(sizes):
        notes.append(
            f"Left out, as infrastructure errors: {errors} of {len(run.episodes)} episodes."
        )
    if absent := [task_id for task_id in run.task_ids if task_id not in verdicts]:
        notes.append(
            f"Left out, with no episode to count: {len(absent)} of {len(run.task_ids)} tasks "
            f"({_some(absent)})."
        )
    if unrewarded := sum(planned - graded for _, graded, planned in counts):
        notes.append(
            f"Counted as failures, with no recorded reward: {unrewarded} of {sum(sizes)} episodes."
        )
    if sizes and min(sizes) < (most := max([*sizes, run.trials or 0])):
        short = sum(size < most for size in sizes)
        notes.append(
            f"k stops at {min(sizes)}, because {short} of {len(sizes)} tasks have fewer than "
            f"{most} trials."
        )
    return counts, notes


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
