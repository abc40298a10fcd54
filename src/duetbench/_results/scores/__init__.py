"""From verdicts to scores. Start at `tally.py`."""
