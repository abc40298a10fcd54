"""A comparison and an ablation, for the terminal."""

from collections.abc import Iterator, Mapping, Sequence

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from duetbench._results.comparing.ablation import GAPS, Ablation, ModeGaps
from duetbench._results.comparing.comparison import Comparison, Flip
from duetbench._results.comparing.memorisation import Memorisation
from duetbench._results.comparing.paired import Estimate, SampleNeeded
from duetbench._results.writers.summary import gate_block, heading, suspect_line
from duetbench._results.writers.text import counted, grid, percent, plain, spaced, span

_FLIPS_SHOWN = 10
_MEANINGS = {
    "coordination": "gained when the agent needs no customer",
    "reasoning": "gained when the agent is told the solution",
}


def render_comparison(found: Comparison) -> RenderableType:
    blocks: list[RenderableType] = [_scores(found)]
    if found.differences:
        blocks.append(_listed("Not comparable. The set-ups differ:", found.differences, "bold red"))
    else:
        blocks.append(Text("Comparable: the set-ups are the same.", "bold green"))
    if found.agent_differences:
        blocks.append(_listed("The agents under test:", found.agent_differences, "bold"))
    else:
        blocks.append(Text("The agent under test is the same, as far as the records show."))
    blocks.append(Group(*_result(found)))
    if found.domains:
        table = grid("Domain", "A less B", "95% interval")
        for domain, gap in found.domains.items():
            table.add_row(plain(domain), *_gap_cells(gap))
        blocks.append(table)
    if found.memorisation:
        blocks.append(_memorisation(found.memorisation, found.confounded))
    if found.flipped:
        blocks.append(_flips(found.flipped))
    suspect = [suspect_line(found.suspect, "every trial of both")] * bool(found.suspect)
    if notes := [*suspect, *found.notes]:
        blocks.append(Group(*(plain(note, "yellow") for note in notes)))
    return spaced(blocks)


def _scores(found: Comparison) -> RenderableType:
    table, names = grid("", "tasks", "verdict", f"pass^{found.k}", "95% interval"), []
    for letter, one in ("A", found.a), ("B", found.b):
        labels = "".join(f" {label.upper()}" for label in one.labels)
        name = plain(f"{letter}: {one.name}", "bold")
        names.append(Text.assemble(name, (labels, "bold yellow"), plain(f" {one.path}", "dim")))
        table.add_row(letter, str(one.tasks), one.verdict, *_score_cells(one.score))
    return Group(*names, Text(), table)


def _listed(title: str, items: Sequence[str], style: str) -> RenderableType:
    table = Table.grid(padding=(0, 1))
    table.add_column()
    table.add_column(overflow="fold")
    for item in items:
        table.add_row(" -", plain(item, limit=400))
    return Group(Text(title, style), table)


def _result(found: Comparison) -> Iterator[Text]:
    if found.difference is not None and found.interval:
        gap = Estimate(found.difference, found.interval)
        how = (
            f"paired on {counted(found.paired_tasks, 'task')}" if found.paired_tasks else "unpaired"
        )
        yield Text(f"A less B: {_stated(gap)}, {how}.")
        if 0 < found.paired_tasks < max(found.a.tasks, found.b.tasks):
            yield Text("That is on the tasks in both. Each score above is on all of its own.")
    yield Text(found.conclusion, "bold")
    if found.needed:
        yield Text(_to_settle(found.needed))


def _to_settle(needed: SampleNeeded) -> str:
    tasks = (
        f"To settle a true difference of {needed.size * 100:.1f} points, four times in five, takes "
        f"about {counted(needed.more_tasks, 'more task')}"
    )
    if needed.more_trials:
        return f"{tasks}, or {counted(needed.more_trials, 'more trial')} of each task in both runs."
    if needed.trials_help is None:
        return f"{tasks}. Whether more trials would do shows only in pass^1 over two or more."
    return f"{tasks}. More trials of these tasks would not do."


def _memorisation(gap: Memorisation, confounded: bool) -> RenderableType:
    lines: list[RenderableType] = [
        Text(f"Memorisation gap, public less generated: {_stated(gap.raw)}.", "bold")
    ]
    if gap.matched and gap.balance:
        lines.append(Text(f"At matched difficulty: {_stated(gap.matched)}.", "bold"))
        lines.append(
            Text(
                f"The match is {gap.quality}: {percent(gap.covered)} of the public tasks have "
                f"generated ones like them, and those are worth {gap.effective_generated:.0f} "
                "tasks once weighted. Wording and subtlety are not matched."
            )
        )
        table = grid("Mean", "public", "generated", "public, matched", "generated, matched")
        for name, one in gap.balance.items():
            means = one.public, one.generated, one.public_matched, one.generated_matched
            table.add_row(name.replace("_", " "), *(f"{mean:.2f}" for mean in means))
        lines.append(table)
    else:
        lines.append(
            Text("Difficulty could not be matched: no generated task is like a public one.")
        )
    if confounded:
        warning = "More than the tasks may differ, so this gap is not one of memorisation alone."
        lines.append(Text(warning, "red"))
    return Group(*lines)


def _flips(flips: Sequence[Flip]) -> RenderableType:
    table = grid("Task", "A", "B")
    for flip in flips[:_FLIPS_SHOWN]:
        table.add_row(plain(flip.task_id), *(f"{n}/{of}" for n, of in (flip.a, flip.b)))
    for_a = sum(flip.higher == "A" for flip in flips)
    line = f"{counted(len(flips), 'task')} flipped: {for_a} for A and {len(flips) - for_a} for B."
    return Group(Text(line + " --json lists them all." * (len(flips) > _FLIPS_SHOWN)), table)


def render_ablation(ablation: Ablation) -> RenderableType:
    default = ablation.runs["default"]
    scores = grid("Mode", "graded", f"{next(iter(default.scores))} pass^1", "95% interval")
    for mode, score in ablation.scores.items():
        run = ablation.runs[mode]
        scores.add_row(mode, f"{run.graded} of {run.planned}", *_score_cells(score))
    gaps = grid("Gap", "points", "95% interval")
    gaps.add_column("")
    for name, gap in ablation.gaps.items():
        meaning = f"{GAPS[name]} less default: {_MEANINGS[name]}"
        doubt = "; inconclusive" * (name not in ablation.conclusive)
        gaps.add_row(name, *_gap_cells(gap), Text(meaning + doubt, "dim"))
    blocks = [heading(default, modes=len(ablation.runs)), scores, gaps]
    blocks += [_gaps_by(field, groups) for field, groups in ablation.by.items()]
    if ablation.ungraded:
        blocks.append(Text(f"{ablation.ungraded} ungraded, and counted above as failures.", "red"))
    if notes := [*ablation.notes, *default.notes]:
        blocks.append(Group(*(plain(note, "yellow") for note in notes)))
    return spaced([*blocks, gate_block(default)] if default.gate else blocks)


def _gaps_by(field: str, groups: Mapping[str, ModeGaps]) -> Table:
    table = grid(field, "tasks", "default", *next(iter(groups.values())).gaps)
    for value, group in groups.items():
        gaps = (
            f"{_points(gap.value, 0)} ({' to '.join(_points(end, 0) for end in gap.interval)})"
            for gap in group.gaps.values()
        )
        table.add_row(plain(value), str(group.tasks), percent(group.scores["default"].value), *gaps)
    return table


def _score_cells(score: Estimate) -> tuple[Text, Text]:
    return Text(percent(score.value), "bold"), Text(span(score.interval), "dim")


def _gap_cells(gap: Estimate) -> tuple[Text, Text]:
    return Text(_points(gap.value), "bold"), Text(" to ".join(map(_points, gap.interval)), "dim")


def _stated(gap: Estimate) -> str:
    return f"{_points(gap.value)} points (95% interval {' to '.join(map(_points, gap.interval))})"


def _points(share: float, places: int = 1) -> str:
    return f"{share * 100:+z.{places}f}"
