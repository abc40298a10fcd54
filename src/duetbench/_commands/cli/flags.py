"""The flags that several commands share."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from duetbench._commands.cli.sections import BY_SUBJECT
from duetbench._runs.settings import GradeOptions, RunOptions, ServeOptions

Json = Annotated[bool, Parameter(name="--json", help="Print only JSON on standard output.")]
_TaskIds = Annotated[tuple[str, ...], Parameter(consume_multiple=True, show_default=False)]
_Absent = Annotated[Any, Parameter(parse=False)]
Repeatable = Annotated[tuple[str, ...], Parameter(show_default=False)]


# On a command line the settings that take objects in Python are text.
@Parameter(name="*", group=BY_SUBJECT)
@dataclass(frozen=True)
class RunFlags(RunOptions):
    domain: Annotated[str, Parameter(parse=False)] = ""
    agent: str = field(default="playbook", kw_only=True)
    customer: str = field(default="scripted", kw_only=True)
    agent_args: str | None = field(default=None, kw_only=True)
    customer_args: str | None = field(default=None, kw_only=True)
    judge_args: str | None = field(default=None, kw_only=True)
    retrieval_args: str | None = field(default=None, kw_only=True)
    voice_args: str | None = field(default=None, kw_only=True)
    task_ids: _TaskIds = field(default=(), kw_only=True)
    require: Repeatable = field(default=(), kw_only=True)


@Parameter(name="*", group=BY_SUBJECT)
@dataclass(frozen=True)
class ServeFlags(ServeOptions):
    domain: Annotated[str, Parameter(parse=False)] = ""
    agent: _Absent = field(default=None, init=False)
    agent_url: _Absent = field(default=None, init=False)
    agent_args: _Absent = field(default=None, init=False)
    nudges: _Absent = field(default=0, init=False)
    workers: _Absent = field(default=None, init=False)
    ray: _Absent = field(default=None, init=False)
    voice: _Absent = field(default=None, init=False)
    voice_args: _Absent = field(default=None, init=False)
    customer: str = field(default="scripted", kw_only=True)
    customer_args: str | None = field(default=None, kw_only=True)
    judge_args: str | None = field(default=None, kw_only=True)
    retrieval_args: str | None = field(default=None, kw_only=True)
    task_ids: _TaskIds = field(default=(), kw_only=True)
    require: Repeatable = field(default=(), kw_only=True)


@Parameter(name="*", group=BY_SUBJECT)
@dataclass(frozen=True)
class GradeFlags(GradeOptions):
    path: Annotated[str | Path, Parameter(parse=False)] = ""
    domain: str | None = field(default=None, kw_only=True)
    judge_args: str | None = field(default=None, kw_only=True)
    reviewer_args: str | None = field(default=None, kw_only=True)
