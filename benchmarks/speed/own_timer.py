"""Prints our mean CPU seconds for grading an episode: a task's first trial, and a later one.

python own_timer.py RUN_FOLDER
"""

import gc
import sys
import time

from duetbench._grading.grade import grade
from duetbench._results.opening import open_results
from duetbench._runs.stored_run import with_suite

stored = with_suite(open_results(sys.argv[1]))
records = list(stored.records())
for tool in stored.suite.domain.tools.values():  # What a process does once, on a tool's first call.
    assert tool.spec
gc.freeze()
for _ in ("first", "later"):
    times = []
    for record in records:
        began = time.process_time()
        grade(stored.suite, record.task, record.events, record.mode)
        times.append(time.process_time() - began)
    print(sum(times[1:]) / len(times[1:]))
