"""The garbage collector's setting for a process that is all ours."""

import gc


def collect_rarely() -> None:
    """Episodes make many small objects and hardly any cycles, so frequent looks are wasted."""
    gc.set_threshold(50_000, 10, 10)
