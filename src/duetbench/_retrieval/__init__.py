"""How an agent finds things in a domain's documents.

`suites.py` gives a suite the search tools of one configuration (`configurations.py`). Behind them
stands one knowledge base, with BM25, embeddings, grep and a read-only shell. An episode cannot
wait, so the turn loop fetches a move's searches before it plays that move (`tools.py`).
"""
