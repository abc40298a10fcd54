"""Patterns that read what was said: facts, ids, refusals, consent and mentions of tools.

They know English only, and use no model.
"""
