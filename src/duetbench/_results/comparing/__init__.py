"""Whether two scores can be compared, and whether they differ.

`describing.py` makes a `ScoreSource` of each side, `comparison.py` sets two of those side by side,
and `paired.py` has the statistics.
"""
