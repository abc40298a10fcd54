"""Whoever makes a move. A player is an async function from one side's view to a move.

`loop.py` asks each player in turn until the episode is over. A player is a language model
(`model.py`), a user's code (`function.py`) or rule-based (`baselines/`). The judge and the reviewer
are models that read a finished episode. `models/` talks to the providers.
"""
