"""Agents that live elsewhere: those that a run calls, and those that call `duet serve`."""
