"""A read-only shell over documents in memory. Nothing here opens a file or starts a process.

`syntax.py` parses a command line, `expansion.py` turns its words into arguments, and
`interpreter.py` runs it. Each command is a function of a `Process`, and is listed there.
docs/retrieval.md says why this is not a library.
"""

from duetbench._retrieval.shell.folder import laid_out
from duetbench._retrieval.shell.interpreter import Finished, run

__all__ = ["Finished", "laid_out", "run"]
