"""A read-only shell over documents in memory. The interpreter is the library `bashkit`.

A command can crash `bashkit` or make it take gigabytes, so it runs in a process of its own:
`worker.py` is that process, and `client.py` starts it and sends it commands. `folder.py` turns
documents into files.
"""

from duetbench._retrieval.shell.client import Finished, run
from duetbench._retrieval.shell.folder import laid_out

__all__ = ["Finished", "laid_out", "run"]
