"""The commands that read the results of runs."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

Json = Annotated[bool, Parameter(name="--json")]
Repeatable = tuple[str, ...]
_Several = Annotated[tuple[str, ...], Parameter(consume_multiple=True, show_default=False)]


def report(
    path: Path,
    /,
    *,
    by: Repeatable = (),
    beside: _Several = (),
    require: Repeatable = (),
    junit: Path | None = None,
    markdown: Path | None = None,
    html: Path | None = None,
    data: Path | None = None,
    as_json: Json = False,
) -> int:
    """Show the scores of a run from its stored verdicts.

    Parameters
    ----------
    path
        A run folder, or a tau2-bench results file or folder.
    by
        Break the scores down by a field of the tasks, such as intent, persona, difficulty,
        customer-steps, rule or task.
    beside
        Other runs. A task is then suspect only if it failed in every trial of those too.
    require
        A gate, such as 'pass^5>=0.9' or 'conduct>=1'. If one is not met, the exit status is 1.
    junit
        Write the result to this file as JUnit XML.
    markdown
        Write a summary for a pull request to this file.
    html
        Write the report to this file, as one page that needs nothing else.
    data
        The official data, with which --html grades tau2-bench results.
    """
    from duetbench._commands.output.console import show
    from duetbench._commands.report import report
    from duetbench._results.writers.summary import render

    summary = report(
        path,
        by=by,
        beside=beside,
        require=require,
        junit=junit,
        markdown=markdown,
        html=html,
        data=data,
    )
    return show(summary, render, as_json)


def compare(
    a: Path,
    b: Path,
    /,
    *,
    verdict: Literal["strict", "reference", "overruled"] | None = None,
    k: int = 1,
    domain: str | None = None,
    as_json: Json = False,
) -> int:
    """Say what differs in set-up between two scores, and whether they really differ.

    Given one run on public tasks and one on generated tasks, it reports the memorisation gap.

    Parameters
    ----------
    a
        A run folder, tau2-bench results, or a leaderboard entry.
    b
        Another. The difference is A less B.
    verdict
        Which verdict to compare. Default: the first that both have.
    k
        Compare pass^k.
    domain
        Only this domain of a leaderboard entry.
    """
    from duetbench._commands.cli import comparing

    return comparing.compare(a, b, as_json, verdict=verdict, k=k, domain=domain)


def overrule(
    path: Path,
    episode: str | None = None,
    /,
    *,
    verdict: Literal["pass", "fail"] | None = None,
    accept: bool = False,
    withdraw: bool = False,
    reason: Annotated[str, Parameter(show_default=False)] = "",
    author: str | None = None,
    data: Path | None = None,
    domain: str | None = None,
    as_json: Json = False,
) -> int:
    """Overrule a verdict, with a reason. The original stays on record.

    Parameters
    ----------
    path
        A run folder.
    episode
        Its id, or TASK:TRIAL. Without one, the run's overrules are listed.
    verdict
        What the verdict should be.
    accept
        Pass it, and take its end state as a further outcome of the task.
    withdraw
        End the episode's overrule.
    reason
        Why.
    author
        Who says so.
    data
        The official data, if it has moved since the run.
    domain
        The domain's folder, if it has moved or you have not run it here.
    """
    from duetbench._commands.cli import comparing

    ruling = {"verdict": verdict, "accept": accept, "withdraw": withdraw, "reason": reason}
    return comparing.overrule(
        path, episode, as_json, **ruling, author=author, data=data, domain=domain
    )


def verify(
    path: Path,
    /,
    *runs: Path,
    data: Path | None = None,
    domain: str | None = None,
    as_json: Json = False,
) -> int:
    """Recompute stored figures from the episodes. A mismatch gives the exit status 1.

    Parameters
    ----------
    path
        A run folder, tau2-bench results, a saved --json summary, or a leaderboard submission.
    runs
        The runs behind a summary or a submission. Default: those that it names or holds.
    data
        The official data, if it has moved since the run.
    domain
        The domain's folder, if it has moved or you have not run it here.
    """
    from duetbench._commands.cli import comparing

    return comparing.verify(path, runs, as_json, data=data, domain=domain)


def export(
    *paths: Path,
    format: Literal["tau2", "sft", "csv", "leaderboard"],
    out: Path,
    side: Literal["agent", "customer"] | None = None,
    verdict: Literal["pass", "fail", "any"] | None = None,
    conduct: Literal["clean", "any"] | None = None,
    model_name: str | None = None,
    model_organization: str | None = None,
    organization: str | None = None,
    email: str | None = None,
    data: Path | None = None,
    domain: str | None = None,
    as_json: Json = False,
) -> int:
    """Write runs in another tool's format.

    Parameters
    ----------
    paths
        A run folder. csv takes several, and leaderboard one for each domain.
    format
        tau2 is a results file that tau2-bench 1.0.1 loads, sft is chats for fine-tuning, csv has a
        row for each episode, and leaderboard is a submission.
    out
        The file to write. For leaderboard, a name without .json is a folder with trajectories too.
    side
        For sft, whose side of the episodes. Default: agent.
    verdict
        For sft, the strict verdict of the episodes to take. Default: pass.
    conduct
        For sft, whether to take only episodes with clean conduct. Default: clean.
    model_name
        For leaderboard. Default: the agent's name.
    model_organization
        For leaderboard, who made the model.
    organization
        For leaderboard, who submits it.
    email
        For leaderboard, where to reach them.
    data
        The official data, if it has moved since the run.
    domain
        The domain's folder, if it has moved or you have not run it here.
    """
    from duetbench._commands.cli import comparing

    return comparing.export(
        paths,
        as_json,
        format=format,
        out=out,
        side=side,
        verdict=verdict,
        conduct=conduct,
        model_name=model_name,
        model_organization=model_organization,
        organization=organization,
        email=email,
        data=data,
        domain=domain,
    )


COMMANDS: tuple[Callable[..., int], ...] = (report, compare, overrule, verify, export)
