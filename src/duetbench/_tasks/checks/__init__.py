"""`duet check`: finds broken tasks and tools without a model.

`suites.py` runs every check, and `problems.py` lists what they can find. `solutions.py` replays a
task's solution. `needs.py` asks whether an agent could learn each value in that solution, which
`knowledge.py` answers by making the look-ups that an agent could make.
"""
