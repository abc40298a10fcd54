"""The settings of a run and of a grading. The flags and the keyword arguments are both these."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, Literal

from duetbench._core.errors import InputError


@dataclass(frozen=True, kw_only=True)
class _Shared:
    """Settings of both.

    Parameters
    ----------
    data
        A tau2-bench v1.0.1 checkout. Default: DUETBENCH_DATA, then what `duet data fetch` stored.
    judge
        The model that rules on judged assertions, as provider/model.
    judge_url
        An OpenAI-compatible server for the judge.
    judge_args
        JSON with the judge's request parameters.
    no_judge
        Leave judged assertions out.
    concurrency
        Episodes at a time.
    request_timeout
        Seconds for which a model or a remote agent may be silent.
    """

    data: str | Path | None = None
    judge: str | None = None
    judge_url: str | None = None
    judge_args: Any = None
    no_judge: bool = False
    concurrency: int = 16
    request_timeout: float = 600

    def __post_init__(self) -> None:
        _at_least(1, concurrency=self.concurrency)
        if self.judge and self.no_judge:
            raise InputError("--judge and --no-judge contradict each other. Give one.")


@dataclass(frozen=True)
class RunOptions(_Shared):
    """What to run.

    Parameters
    ----------
    domain
        A name from `duet list`, or a domain's folder.
    suite
        builtin, official, or a YAML or JSON Lines file of tasks.
    policy_variant
        A number that changes the figures and clauses of the built-in policy.
    split
        A named part of the suite. Default: base.
    task_ids
        Only these tasks.
    num_tasks
        Only the first so many tasks.
    trials
        How often to play each task. Default: 4, or as many as --require needs.
    mode
        no-user gives the agent a ticket and both sides' tools; oracle-plan tells it the solution.
    retrieval
        How the agent finds the domain's documents. `duet list` names the ways.
    retrieval_args
        JSON with settings for that, such as the embedding model and its server.
    voice
        Hold the episodes over a phone line: control, regular, or an ablation between them.
    voice_args
        JSON with settings for that, such as the speech models or a folder of noise recordings.
    agent
        provider/model, module:function, module:Class, http(s)://..., a2a+http(s)://..., or
        playbook, oracle or idle.
    agent_url
        An OpenAI-compatible server. The agent is then the name of a model on it.
    agent_args
        JSON with the agent's request parameters, such as '{"temperature": 0.7}', or a remote
        agent's "token" and "headers".
    agent_name
        What reports call a remote or Python agent, such as its version. Default: its address.
    customer
        provider/model, module:function, or scripted.
    customer_url
        An OpenAI-compatible server for the customer.
    customer_args
        JSON with the customer's request parameters.
    slips
        How often the customer gets a step wrong, from 0 to 1. Default: its persona's rate.
    seed
        Varies the players, and never the tasks.
    max_steps
        The most steps in an episode.
    max_errors
        The number of failed tool calls that ends an episode.
    nudges
        How often to ask again when the agent's reply is empty.
    trim_context
        Drop a model's oldest turns when its context overflows.
    workers
        Processes that share the episodes. Each takes its part of --concurrency.
    ray
        The address of a Ray cluster for those processes, or auto.
    timeout
        Seconds for one episode.
    budget
        Stop once the run has cost this many dollars.
    require
        A gate, such as 'pass^5>=0.9' or 'conduct>=1'. If one is not met, the exit status is 1.
    fail_fast
        Stop as soon as a requirement can no longer be met.
    junit
        Write the result to this file as JUnit XML.
    markdown
        Write a summary for a pull request to this file.
    html
        Write the report to this file, as one page that needs nothing else.
    host
        Where episodes are served to agents that live elsewhere. Off loopback it needs a token.
    port
        The port for that. 0 takes a free one.
    public_url
        The address at which the agent reaches that port, as from inside a container.
    token
        What the agent must send there as a bearer token. Default: DUETBENCH_TOKEN.
    no_preflight
        Skip the small request that checks each model before the run.
    out
        The run's folder. Naming it again resumes the run. Default: a new one under runs/.
    """

    domain: Any = "telecom"
    _: KW_ONLY
    suite: str | Path = "builtin"
    policy_variant: int | None = None
    split: str | None = None
    task_ids: Sequence[str] = ()
    num_tasks: int | None = None
    trials: int | None = None
    mode: Literal["default", "no-user", "oracle-plan"] = "default"
    retrieval: str | None = None
    retrieval_args: Any = None
    voice: str | None = None
    voice_args: Any = None
    agent: Any = "playbook"
    agent_url: str | None = None
    agent_args: Any = None
    agent_name: str | None = None
    customer: Any = "scripted"
    customer_url: str | None = None
    customer_args: Any = None
    slips: float | None = None
    seed: int = 0
    max_steps: int = 200
    max_errors: int = 10
    nudges: int = 0
    trim_context: bool = False
    workers: int | None = None
    ray: str | None = None
    timeout: float | None = None
    budget: float | None = None
    require: str | Sequence[str] = ()
    fail_fast: bool = False
    junit: str | Path | None = None
    markdown: str | Path | None = None
    html: str | Path | None = None
    host: str = "127.0.0.1"
    port: int = 0
    public_url: str | None = None
    token: str | None = field(default=None, repr=False)
    no_preflight: bool = False
    out: str | Path | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        _at_least(1, trials=self.trials, num_tasks=self.num_tasks, workers=self.workers)
        _at_least(1, max_steps=self.max_steps, max_errors=self.max_errors)
        _at_least(0, nudges=self.nudges, budget=self.budget, slips=self.slips)
        _at_least(0.001, timeout=self.timeout)
        if not isinstance(self.seed, int):
            raise InputError(f"--seed is a whole number, and not {self.seed!r}.")
        if self.slips is not None and self.slips > 1:
            raise InputError("--slips is a rate from 0 to 1.")
        if self.mode not in ("default", "no-user", "oracle-plan"):
            raise InputError("--mode is one of default, no-user and oracle-plan.")
        if self.fail_fast and not self.require:
            raise InputError("--fail-fast stops when a gate is lost. Give one with --require.")
        if isinstance(self.task_ids, str):
            raise InputError("task_ids takes a list of ids.")


@dataclass(frozen=True, kw_only=True)
class ServeOptions(RunOptions):
    """What to serve.

    Parameters
    ----------
    agent_name
        What reports call the agent.
    idle_timeout
        Seconds without a move after which an episode is the agent's failure.
    concurrency
        The most episodes that may be open at once.
    """

    agent_name: str = "served"
    idle_timeout: float = 600
    concurrency: int = 256
    port: int = 8642
    agent: Any = field(default=None, init=False)
    agent_url: str | None = field(default=None, init=False)
    agent_args: Any = field(default=None, init=False)
    nudges: int = field(default=0, init=False)
    workers: int | None = field(default=None, init=False)
    ray: str | None = field(default=None, init=False)
    voice: str | None = field(default=None, init=False)
    voice_args: Any = field(default=None, init=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        _at_least(0.001, idle_timeout=self.idle_timeout)


@dataclass(frozen=True)
class GradeOptions(_Shared):
    """What to grade again.

    Parameters
    ----------
    path
        A run folder, or tau2-bench results, or production logs. It is never changed.
    fresh_tasks
        Grade against today's tasks of the same ids, in place of the stored ones.
    domain
        The domain or its folder, where the path does not name it or it has moved.
    reviewer
        A model that reads each episode and adds findings. It never changes a verdict.
    reviewer_url
        An OpenAI-compatible server for the reviewer.
    reviewer_args
        JSON with the reviewer's request parameters.
    out
        Save the episodes with their new verdicts as a new run folder.
    """

    path: str | Path
    _: KW_ONLY
    fresh_tasks: bool = False
    domain: Any = None
    reviewer: str | None = None
    reviewer_url: str | None = None
    reviewer_args: Any = None
    out: str | Path | None = None


def _at_least(least: float, **values: float | None) -> None:
    for name, value in values.items():
        if value is not None and not value >= least:
            raise InputError(f"--{name.replace('_', '-')} must be at least {least}, not {value}.")
