"""Runs in other tools' formats, with one file for each.

A format is a function from an `ExportJob` to an `Exported`, registered in `formats.py`.
`chat_format.py` has the chat JSON that `sft.py` shares with `duetbench.rl`.
"""
