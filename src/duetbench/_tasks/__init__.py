"""Where tasks come from, and how they are shown to be sound. Every source gives a `Suite`.

authoring/      a user's domain: its Python, policy, tables, documents and YAML tasks
official/       tau2-bench's data, read from a checkout or fetched
generation/     new tasks without end, each verified before it is handed out
checks/         `duet check`: broken tasks and tools, found without a model
task_files.py   tasks as JSON Lines
"""
