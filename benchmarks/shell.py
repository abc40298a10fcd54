"""The shell against Bash and the GNU tools, on the official banking documents.

python -m benchmarks.shell DATA [COUNT] [SEED]
"""

import argparse
import os
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.retrieval import load
from duetbench._retrieval.shell import client, laid_out, run
from tests.retrieval.commands import differences, generated, known_difference

WRITTEN = Path(__file__).with_name("shell_commands.txt")
"""Commands that a model wrote, as an agent would, before it had seen any of their results."""


def cpu_each(commands, files):
    """In milliseconds, with the worker's share and its start, which count once it has ended."""
    client._worker.stop()
    began = sum(os.times()[:4])
    for command in commands:
        run(command, files)
    client._worker.stop()
    return (sum(os.times()[:4]) - began) / len(commands) * 1000


def main(data, count, seed):
    files = laid_out(load(data)[0])
    written = WRITTEN.read_text(encoding="utf-8").splitlines()
    for commands in written, generated(files, seed, count):
        with tempfile.TemporaryDirectory() as folder:
            found = list(differences(commands, files, Path(folder)))
        kinds = Counter(known_difference(*difference) or difference[0] for difference in found)
        for kind, times in kinds.most_common():
            print(f"{times:5} {kind}")
        each = cpu_each(commands, files)
        print(f"{len(found)} of {len(commands)} differ. {each:.1f} ms of CPU a command.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("count", nargs="?", type=int, default=3000)
    parser.add_argument("seed", nargs="?", default="0")
    main(**vars(parser.parse_args()))
