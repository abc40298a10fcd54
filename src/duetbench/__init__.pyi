from ._commands.ablate import ablate
from ._commands.check import check
from ._commands.compare import compare
from ._commands.export import export
from ._commands.generate import generate
from ._commands.grade import agrade, grade
from ._commands.overrule import overrule
from ._commands.report import report
from ._commands.run import arun, run
from ._commands.serve import aserving, serving
from ._commands.verify import verify
from ._core.episode.episode import Episode
from ._core.episode.events import End, Message, Move, Result
from ._core.episode.suite import Suite
from ._core.episode.task import Outcome, Scenario, Task
from ._core.episode.turns import Turns
from ._core.episode.view import View
from ._core.errors import InputError
from ._core.usage import Usage
from ._core.world.db import Db, Single, Table, ToolError
from ._core.world.marks import Ignored, Unordered
from ._core.world.state import Row
from ._core.world.tools import Call
from ._domains.catalog import load_suite
from ._results.scores.summary import Summary
from ._results.writers.ci import assert_passes
from ._tasks.authoring.domain import Domain

__all__ = [
    "Call",
    "Db",
    "Domain",
    "End",
    "Episode",
    "Ignored",
    "InputError",
    "Message",
    "Move",
    "Outcome",
    "Result",
    "Row",
    "Scenario",
    "Single",
    "Suite",
    "Summary",
    "Table",
    "Task",
    "ToolError",
    "Turns",
    "Unordered",
    "Usage",
    "View",
    "ablate",
    "agrade",
    "arun",
    "aserving",
    "assert_passes",
    "check",
    "compare",
    "export",
    "generate",
    "grade",
    "load_suite",
    "overrule",
    "report",
    "run",
    "serving",
    "verify",
]
