"""Runs in other tools' formats, with one file for each."""
