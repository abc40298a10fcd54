"""The built-in domains: telecom, airline, retail and banking.

Each is written as a user's is, on the public API. `domain.py` has its tools, `builtin.py` our
suite, `official.py` tau2-bench's, and `conduct.py` its rules. Only `catalog.py`, which turns names
into suites, and telecom's rule-based `players/` use private parts.

Telecom generates its tasks from faults. The others generate theirs from customers' requests, in
`generation/`, and `scene.py` explains how. "The reference" in comments is tau2-bench 1.0.1.
"""
