"""What the commands that compare, check and export results print."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from duetbench._commands.fetch import offering_data
from duetbench._commands.output.console import out, print_json, say, warnings_shown
from duetbench._core.errors import InputError
from duetbench._results.folder.overrules import Overrule, history
from duetbench._results.writers.comparison import render_comparison
from duetbench._results.writers.text import counted, plain

_MISMATCHES_SHOWN = 20


def compare(a: Path, b: Path, as_json: bool, **options: Any) -> int:
    from duetbench._commands.compare import compare

    found = compare(a, b, **options)
    if as_json:
        print_json(found.to_json())
    else:
        out.print(render_comparison(found))
    return found.exit_status


def overrule(path: Path, episode: str | None, as_json: bool, **options: Any) -> int:
    from duetbench._commands.overrule import overrule

    if episode is None:
        if any(options.values()):
            raise InputError("Name the episode after the run: its id, or TASK:TRIAL.")
        return _list_overrules(path, as_json)
    done = offering_data(lambda: overrule(path, episode, **options))
    if as_json:
        print_json(done.to_json())
        return 0
    lines = [*map(_ruling, done.added), *(f"The outcome does not ask for {w}" for w in done.waived)]
    if done.tasks_file:
        lines.append(f"Later runs take the accepted outcomes with --suite {done.tasks_file}")
    out.print(*map(plain, lines), sep="\n", soft_wrap=True)
    return 0


def _list_overrules(path: Path, as_json: bool) -> int:
    from duetbench._results.opening import open_folder

    rulings = list(history(open_folder(path).path))
    if as_json:
        print_json([one.model_dump(mode="json") for one in rulings])
    else:
        lines = [f"{one.at} {_ruling(one)}" for one in rulings] or ["No verdict was overruled."]
        out.print(*map(plain, lines), sep="\n", soft_wrap=True)
    return 0


def _ruling(one: Overrule) -> str:
    original = "pass" if one.original else "fail"
    change = f"{original}, overruled to {'pass' if one.verdict else 'fail'}"
    if one.verdict is None:
        change = f"withdrawn, so {original} stands"
    if one.accepted:
        change += ", and accepted as an outcome"
    if one.follows:
        change += f", having reached the outcome of {one.follows}"
    by = f" ({one.author})" if one.author else ""
    return f"{one.task_id}:{one.trial} {change}. Reason{by}: {one.reason}"


@warnings_shown()
def verify(path: Path, runs: Sequence[Path], as_json: bool, **options: Any) -> int:
    from duetbench._commands.verify import verify

    result = offering_data(lambda: verify(path, *runs, **options))
    if as_json:
        print_json(result.to_json())
        return result.exit_status
    found, episodes = result.mismatches, counted(result.episodes, "episode")
    for mismatch in found[:_MISMATCHES_SHOWN]:
        out.print(plain(mismatch), soft_wrap=True)
    if found:
        more = " --json lists them all." * (len(found) > _MISMATCHES_SHOWN)
        out.print(f"Not verified: {len(found)} of the figures do not match.{more}", style="red")
    else:
        out.print(f"Verified: {episodes} graded again, and every figure matches.", style="green")
    if result.ungraded:
        missing = counted(result.ungraded, "episode")
        out.print(f"Incomplete: no verdict for {missing}.", style="yellow")
    return result.exit_status


@warnings_shown()
def export(paths: Sequence[Path], as_json: bool, **options: Any) -> int:
    from duetbench._commands.export import export

    done = offering_data(lambda: export(*paths, **options))
    if as_json:
        print_json(done.to_json())
    else:
        say(
            " ".join([f"Wrote {done.path}, from {counted(done.episodes, 'episode')}.", *done.notes])
        )
    return 0
