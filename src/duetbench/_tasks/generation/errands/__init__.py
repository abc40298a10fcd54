"""Tasks in which a customer asks for things, and a policy decides what they get.

- An errand is one thing that a customer asks for, together with the right response.
- An atom is a domain's function that makes one kind of errand. It is unrelated to the class `Atom`.
- A visit is the plan of one conversation: a customer, their errands, and complications such as a
  change of mind. Each task is made from one visit.
- A desk holds a domain's atoms, and makes tasks from them.

`errand.py` has the types that a domain fills in. `drawing.py` combines errands into a visit,
`compose.py` turns that into a task, and `verify.py` tests it. `desk.py` repeats these steps until a
task is sound. `prose.py` and `script.py` describe a visit to a model and to the scripted customer.
"""
