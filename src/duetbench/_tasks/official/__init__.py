"""tau2-bench's tasks, data and prompts, read at run time. Start at `suites.py`."""
