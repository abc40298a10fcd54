"""`duet play`: a person in the customer's or the agent's seat."""

import asyncio
import json
import shlex
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from duetbench._commands.output.console import out, say
from duetbench._core.episode.events import Message, Move, Result
from duetbench._core.episode.view import View
from duetbench._core.errors import InputError, suggest
from duetbench._core.world.tools import Call, ToolSpec
from duetbench._results.writers.text import plain
from duetbench._results.writers.verdicts import render_findings
from duetbench._runs.run import Run
from duetbench._runs.settings import RunOptions, Setting

TAKES = RunOptions

_HELP = "Type to talk. /tools lists tools, /NAME value key=value uses one, /brief shows your brief."
_LEAVING = {"customer": "/stop ends the chat.", "agent": "Ctrl-C leaves."}
_ENDINGS = {"/stop": "###STOP###", "/transfer": "###TRANSFER###"}


def command(
    options: RunOptions,
    *,
    seat: Annotated[
        Literal["customer", "agent"], Setting("Whom you play.", flag="--as")
    ] = "customer",
    task_id: Annotated[str | None, Setting("The task. Default: the suite's first.")] = None,
) -> int:
    """The other seat, the suite and the mode take the flags of `run`."""
    if task_id:
        options = replace(options, task_ids=(task_id,))
    if seat == "customer" and options.mode == "no-user":
        raise InputError("There is no customer in no-user mode. Play --as agent.")
    if options.workers or options.ray:  # No other process can read this terminal.
        raise InputError("You play in this process. Leave out --workers and --ray.")
    with suppress(ImportError):  # Windows has none, and edits lines by itself.
        import readline  # noqa: F401  # With it, input() has arrow keys and a history.
    seated: dict[str, Any] = {seat: Person(), "trials": 1, "num_tasks": 1, "concurrency": 1}
    planned = Run(replace(options, **seated))
    with _interruptible():  # Leaving goes by way of Ctrl-C, which a background job would ignore.
        summary = asyncio.run(planned.finish())
    for record in planned.folder.records():
        last = record.events[-2] if len(record.events) > 1 else None
        if isinstance(last, Message) and last.side != seat:
            _show(replace(last, text=last.delivered))
        verdict = {1: "passed", 0: "failed", None: "is ungraded"}[record.grade.strict]
        out.print(plain(f"\nTask {record.task_id} {verdict}.", "bold"))
        out.print(*render_findings(record.grade.findings), sep="\n", soft_wrap=True)
    say(f"Saved in {summary.path}")
    return summary.exit_status


@dataclass
class Person:
    """Reads from the terminal. Blocking does no harm, as this is the only episode."""

    seated_as = {"kind": "person", "name": "a person"}
    shown: int | None = None

    async def __call__(self, view: View) -> Move:
        if self.shown is None:
            _brief(view)
            _help(view)
        for event in view.events[self.shown or 0 :]:
            if self.shown is None or isinstance(event, Result) or event.side != view.side:
                _show(event)
        self.shown = len(view.events)
        while True:
            try:
                if move := _move(_ask(), view):
                    return move
            except (EOFError, KeyboardInterrupt) as leaving:
                out.print()  # Neither key ends the prompt's line.
                if view.side == "customer" and isinstance(leaving, EOFError):
                    return Move(_ENDINGS["/stop"])
                signal.raise_signal(signal.SIGINT)  # Now asyncio has it, and stops the run cleanly.
                await asyncio.Event().wait()
            except ValueError as error:
                out.print(plain(str(error), "red"))


def _ask() -> str:
    with _interruptible():
        return input("> ").strip()


@contextmanager
def _interruptible() -> Iterator[None]:
    """asyncio's own handler would wait for the line to be finished."""
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)


def _move(line: str, view: View) -> Move | None:
    tools = {tool.name.lower(): tool for tool in view.tools}
    if not line.startswith("/"):
        if line and view.mode == "no-user":
            raise ValueError("Nobody is there to talk to. Use a tool, or /done.")
        return Move(line) if line else None
    name, _, rest = line[1:].partition(" ")
    if tool := tools.get(name.lower()):
        return Move(calls=[Call(tool.name, _arguments(rest, tool))])
    if line in _ENDINGS and view.side == "customer":
        return Move(_ENDINGS[line])
    if line == "/tools":
        for tool in view.tools:
            out.print(plain(_usage(tool)), plain(tool.description.partition("\n")[0], "dim"))
    elif line == "/brief":
        _brief(view)
    elif line == "/help":
        _help(view)
    else:
        endings = [ending[1:] for ending in _ENDINGS if view.side == "customer"]
        hint = suggest(name, [*tools, "tools", "brief", "help", *endings])
        raise ValueError(f"You have no /{name}. {hint}")
    return None


def _usage(tool: ToolSpec) -> str:
    required = tool.parameters.get("required", ())
    names = (n.upper() if n in required else f"[{n.upper()}]" for n in _schemas(tool))
    return " ".join([f"/{tool.name}", *names])


def _schemas(tool: ToolSpec) -> dict[str, Any]:
    return dict(tool.parameters.get("properties", {}))


def _arguments(text: str, tool: ToolSpec) -> dict[str, Any]:
    """A JSON object, or values in order and `key=value` pairs. Words left over join the last."""
    if text.lstrip().startswith("{"):
        return dict(json.loads(text))
    try:
        words = shlex.split(text)
    except ValueError:  # An apostrophe, and not a quote.
        words = text.split()
    schemas, given = _schemas(tool), dict[str, str]()
    last = None
    for word in words:
        name, equals, value = word.partition("=")
        if equals and name in schemas:
            given[last := name] = value
        elif free := [name for name in schemas if name not in given]:
            given[last := free[0]] = word
        elif last and _is_text(schemas[last]):
            given[last] += f" {word}"
        else:
            raise ValueError(f"That is too many values. Write: {_usage(tool)}")
    if any(name not in given for name in tool.parameters.get("required", ())):
        raise ValueError(f"A value is missing. Write: {_usage(tool)}")
    return {name: _typed(value, schemas[name]) for name, value in given.items()}


def _is_text(schema: dict[str, Any]) -> bool:
    return {one.get("type") for one in schema.get("anyOf", [schema])} - {"null"} == {"string"}


def _typed(value: str, schema: dict[str, Any]) -> Any:
    with suppress(ValueError):
        return value if _is_text(schema) else json.loads(value)
    return value


def _help(view: View) -> None:
    out.print(plain(f"{_HELP} {_LEAVING[view.side]}", "dim"))


def _brief(view: View) -> None:
    out.print(plain(f"You are the {view.side}.\n", "bold"))
    out.print(plain(f"{view.scenario or view.prompt}\n"))


def _show(event: Message | Result) -> None:
    if isinstance(event, Result):
        out.print(plain(event.text, "red" if event.error else "cyan"))
    elif event.text:
        out.print(plain(f"{event.side.title()}:", "bold"), plain(event.text))
