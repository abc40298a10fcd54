"""Flags, help and exit statuses. The work is imported only once a command has been chosen."""

import io
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, CycloptsError, MissingArgumentError, Parameter

from duetbench._commands.cli import results, viewing
from duetbench._commands.cli.flags import GradeFlags, Json, RunFlags, ServeFlags
from duetbench._commands.cli.initialising import init
from duetbench._commands.cli.tau2_flags import respelt
from duetbench._core.errors import InputError
from duetbench._system.memory import collect_rarely

BAD_INPUT, INTERRUPTED, BROKEN_PIPE = 2, 130, 141

_HELP_ORDER = (
    "run report view grade compare ablate overrule verify export "
    "init check generate list serve play data"
)

app = App(
    name="duet",
    help="Find out whether a tool-using agent can be trusted with customers.",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
data_app = App(name="data", help="The official data.")
app.command(data_app)
for command in (init, *results.COMMANDS, *viewing.COMMANDS):
    app.command(command)


@app.command
def run(domain: str = "telecom", *, flags: RunFlags | None = None, as_json: Json = False) -> int:
    """Run a suite. With no arguments: built-in telecom with rule-based players, which needs no key.

    tau2's spellings work too: --agent-llm, --user-llm, --agent-llm-args, --user-llm-args,
    --num-trials, --task-split-name, --max-concurrency, --retrieval-config and --save-to.

    Parameters
    ----------
    domain
        A name from `duet list`, or a domain's folder.
    """
    from duetbench._commands.cli import commands

    return commands.run(replace(flags or RunFlags(), domain=domain), as_json)


@app.command
def grade(path: Path, /, *, flags: GradeFlags | None = None, as_json: Json = False) -> int:
    """Grade stored episodes again, and say why each failure failed.

    Parameters
    ----------
    path
        A run folder, or tau2-bench results, or production logs. It is never changed.
    """
    from duetbench._commands.cli import commands

    return commands.grade(replace(flags or GradeFlags(), path=path), as_json)


@app.command
def generate(
    domain: str,
    *,
    count: int,
    seed: int,
    out: Path,
    difficulty: int | None = None,
    split: Literal["train", "test"] | None = None,
    suite: Literal["builtin", "official"] = "builtin",
    data: Path | None = None,
    policy_variant: int | None = None,
) -> int:
    """Write new, verified tasks as JSON Lines, for `duet run DOMAIN --suite FILE`.

    Parameters
    ----------
    domain
        A name from `duet list`, or a domain's folder.
    count
        How many tasks.
    seed
        The same seed and settings give the same file.
    out
        The file to write. Only an earlier file of generated tasks is replaced.
    difficulty
        From 1 to 10. Default: each in turn.
    split
        Only this split's customers.
    suite
        Whose data and policy the tasks are on.
    data
        A tau2-bench v1.0.1 checkout.
    policy_variant
        A number that changes the figures and clauses of the built-in policy.
    """
    from duetbench._commands.cli import tasks

    return tasks.generate(
        domain,
        count,
        out,
        seed=seed,
        difficulty=difficulty,
        split=split,
        suite=suite,
        data=data,
        policy_variant=policy_variant,
    )


@app.command
def check(
    domain: str,
    *,
    suite: str = "builtin",
    split: str | None = None,
    data: Path | None = None,
    policy_variant: int | None = None,
    as_json: Json = False,
) -> int:
    """Find broken tasks and tools, without a model. Errors give the exit status 1.

    Parameters
    ----------
    domain
        A name from `duet list`, or a domain's folder.
    suite
        builtin, official, or a YAML or JSON Lines file of tasks.
    split
        A named part of the suite. Default: base.
    data
        A tau2-bench v1.0.1 checkout.
    policy_variant
        A number that changes the figures and clauses of the built-in policy.
    """
    from duetbench._commands.cli import tasks

    return tasks.check(domain, suite, split, data, policy_variant, as_json)


@app.command
def serve(
    domain: str = "telecom", *, flags: ServeFlags | None = None, as_json: Json = False
) -> int:
    """Offer episodes to agents and trainers over HTTP and MCP, until Ctrl-C.

    Parameters
    ----------
    domain
        A name from `duet list`, or a domain's folder.
    """
    from duetbench._commands.cli import serving

    return serving.serve(replace(flags or ServeFlags(), domain=domain), as_json)


@app.command(name="list")
def list_(
    domain: str | None = None,
    *,
    suite: str = "builtin",
    split: str | None = None,
    data: Path | None = None,
    policy_variant: int | None = None,
    as_json: Json = False,
) -> int:
    """List the domains and built-in players, or one domain's splits, tools and tasks.

    Parameters
    ----------
    domain
        The domain to look into.
    suite
        builtin, official, or a YAML or JSON Lines file of tasks.
    split
        The split whose tasks are listed. Default: base.
    data
        A tau2-bench v1.0.1 checkout.
    policy_variant
        A number that changes the figures and clauses of the built-in policy.
    """
    from duetbench._commands.cli import listing
    from duetbench._commands.cli.commands import offering_data
    from duetbench._domains.catalog import load_suite

    if domain is None:
        return listing.catalogue(as_json)
    loading = partial(load_suite, domain, suite, data=data, policy_variant=policy_variant)
    return listing.suite(offering_data(loading), split, as_json)


@app.command
def play(
    domain: str = "telecom",
    *,
    seat: Annotated[Literal["customer", "agent"], Parameter(name="--as")] = "customer",
    task_id: str | None = None,
    flags: Annotated[RunFlags | None, Parameter(show=False)] = None,
) -> int:
    """Play one task yourself. The other seat, the suite and the mode take the flags of `run`.

    Parameters
    ----------
    domain
        A name from `duet list`, or a domain's folder.
    seat
        Whom you play.
    task_id
        The task. Default: the suite's first.
    """
    from duetbench._commands.cli import playing

    options = replace(flags or RunFlags(), domain=domain)
    return playing.play(replace(options, task_ids=(task_id,)) if task_id else options, seat)


@data_app.command
def fetch() -> int:
    """Download the official data, tau2-bench v1.0.1, into your cache."""
    from duetbench._commands.cli import commands

    return commands.fetch()


for place, name in enumerate(_HELP_ORDER.split()):
    app[name].sort_key = place


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:
        collect_rarely()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A model's words must not crash a narrow locale.
            stream.reconfigure(errors="backslashreplace")
    try:
        tokens = list(respelt(sys.argv[1:] if arguments is None else arguments))
        command, bound, _ = app.parse_args(tokens, print_error=False, exit_on_error=False)
        return int(command(*bound.args, **bound.kwargs) or 0)
    except (InputError, CycloptsError) as error:
        from duetbench._commands.cli.console import complain

        complain(_worded(error) if isinstance(error, CycloptsError) else str(error))
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # As after `duet grade PATH | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BROKEN_PIPE
    except OSError as error:
        from duetbench._commands.cli.console import complain

        complain(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        return BAD_INPUT


def _worded(error: CycloptsError) -> str:
    """Cyclopts says that a flag "requires an argument" also when it was not given at all."""
    error.verbose = False
    if isinstance(error, MissingArgumentError) and error.argument and not error.keyword:
        command = " ".join(["duet", *(error.command_chain or ())])
        return f"{command} needs {error.argument.name}. See {command} --help."
    return str(error)
