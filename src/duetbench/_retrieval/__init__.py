"""How an agent finds things in a domain's documents.

`suites.py` gives a suite the search tools of one configuration (`configurations.py`). They all use
one `KnowledgeBase`, which has BM25, embeddings, grep and a read-only shell. An episode calls its
tools synchronously, and a search can be slow. So the turn loop first fetches the answers to a
move's searches in a thread, and the tools then return those (`tools.py`).
"""
