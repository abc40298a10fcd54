"""Tasks in which a customer asks for things, and a policy decides what they get.

A domain's atoms give errands. `drawing` puts some together as a visit, `compose` makes a task of
that, and `verify` tries it. A `Desk` repeats this until a task is sound.
"""
