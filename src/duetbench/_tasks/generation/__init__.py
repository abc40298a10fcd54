"""Makes new tasks from a seed, and verifies each with the strict grader. No model is involved.

There are two ways to build a task, and each calls its building block an atom:

- From faults to repair, as telecom does. An `Atom` is one fault with its fix, and a `Case` is a
  customer with some faults (`atoms.py`). `cases.py` draws cases until one is sound.
- From requests that a policy decides, as airline, retail and banking do. There an atom is a
  function that makes one request (`errands/`).

Both give a `Suite.maker`, from which `stream.py` draws tasks without repeating any.
"""
