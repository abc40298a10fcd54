"""Whoever makes a move. A player is an async function from one side's view to a move.

A seat is a function from a task to a player, so that an oracle can be given the answer. A slip is a
mistake that a simulated customer is made to make, such as skipping a step (`slips.py`).

`loop.py` asks each player in turn until the episode is over. A player is a language model
(`model.py`), a user's code (`function.py`) or rule-based (`baselines/`). The judge and the reviewer
are models that read a finished episode. `models/` talks to the providers.
"""
