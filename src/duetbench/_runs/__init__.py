"""Playing many episodes and keeping them.

`settings.py` declares every setting once. `preparing.py` turns those into a `Match`: the suite, the
turn rule and the players. `backlog.py` hands out the trials, and `attempt.py` plays one. However an
episode was played, `blame.py` says whose fault a bad ending was, and `finish.py` judges and grades
it. `workers/` shares a run among processes, and `serve/` among agents that live elsewhere.
"""
