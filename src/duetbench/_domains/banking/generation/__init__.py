"""Generated banking tasks.

`policy.py` renders the bank's documents from topics/*.toml. `atoms/` draws what a customer asks
for, using the helpers of `scene.py`. Each atom has a function `decide(read)` that gives the right
response. It gets every figure by `read(topic, subject)`, which records the documents that the task
requires. `company.py` makes the data, `desk.py` joins them up, and `tasks.py` finishes each task.
"""
