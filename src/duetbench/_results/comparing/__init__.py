"""Whether two scores can be compared, and whether they differ."""
