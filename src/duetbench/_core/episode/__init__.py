"""Tasks, suites, and one task played once. Start at `episode.py`."""
