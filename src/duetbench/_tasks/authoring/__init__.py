"""A user's domain from files: its Python, policy, tables, documents and YAML tasks.

`loading.py` runs the user's file (`user_code.py`), which makes a `Domain` (`domain.py`). Tables and
tasks are first parsed into `Node`s: untyped text that knows its file and line, so that any error
can point there. `values.py` then reads each node as the type that its field or parameter has.

Tables: `table_files.py` -> `sheets.py` -> `tables.py`, with `inference.py` for undeclared types.
Tasks: `parsing.py` -> `tasks.py`, with `references.py` for the rows and tools that they name.
"""
