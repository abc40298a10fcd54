"""Conduct: whether the agent kept the domain's rules on its way, whatever the outcome.

`checking.py` runs the rules over a log. The other files are ready-made rules for any domain.
"""

from duetbench._grading.conduct.checking import BROKEN, DEMANDED, UNCHECKED, Conduct, conduct

__all__ = ["BROKEN", "DEMANDED", "UNCHECKED", "Conduct", "conduct"]
