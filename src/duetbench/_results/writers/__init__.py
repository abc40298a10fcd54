"""What results say to a reader, decided once and then written in each format.

`summary.py` and `comparison.py` choose the words. They give a list of sections, which hold the
plain notes and tables of `sections.py`. `terminal.py`, `markdown.py` and the report's
`pages/overview.py` only lay those out and escape them. To add a table to all three, add it to
`details` in `summary.py`.
"""
