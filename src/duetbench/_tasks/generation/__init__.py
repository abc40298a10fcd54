"""Generated tasks: from faults to repair (`atoms.py`), or from requests (`errands/`)."""
