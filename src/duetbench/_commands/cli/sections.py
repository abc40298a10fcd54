"""Long lists of flags in help, sorted by subject."""

from cyclopts import Group
from cyclopts.help import DefaultFormatter, HelpPanel
from rich.console import Console, ConsoleOptions

_SECTIONS = {
    "Tasks": "domain suite data policy-variant split task-ids num-tasks trials seed fresh-tasks",
    "Players": "agent agent-url agent-args agent-name customer customer-url customer-args slips",
    "Episodes": "mode retrieval retrieval-args voice voice-args nudges trim-context",
    "Grading": "judge judge-url judge-args no-judge reviewer reviewer-url reviewer-args",
    "Results": "out html require fail-fast junit markdown",
    "Limits": "max-steps max-errors timeout request-timeout idle-timeout budget no-preflight",
    "Scale": "concurrency workers ray",
    "Agents that live elsewhere": "host port public-url token",
}


def _in_sections(console: Console, options: ConsoleOptions, panel: HelpPanel) -> None:
    left = {entry.names[-1].removeprefix("--"): entry for entry in panel.entries}
    sections = {
        title: [left.pop(name) for name in names.split() if name in left]
        for title, names in _SECTIONS.items()
    }
    for title, entries in {**sections, "Other": list(left.values())}.items():
        if entries:
            DefaultFormatter()(console, options, panel.copy(title=title, entries=entries))


BY_SUBJECT = Group("Settings", help_formatter=_in_sections)
