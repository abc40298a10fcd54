"""tau2-bench's tasks, data and prompts, read at run time.

`suites.py` builds a suite from a checkout (`checkout.py`): its tasks (`tau_tasks.py` and
`tau_start.py`), their known defects (`errata.py`) and its prompts (`tau_wording.py`). Without a
checkout, `fetch.py` downloads the files that `release.py` lists into the cache.
"""
