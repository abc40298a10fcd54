"""One file for each verb of `duet`, which is also a function of `duetbench`.

A verb's file has its options, composed from the groups in `_runs/settings.py`, its Python function,
and the `command` that prints the result. `cli/` makes flags of the options and sets the exit
status.
"""
