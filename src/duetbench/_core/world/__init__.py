"""Tables, tools and the transactions between them. Start at `state.py`."""
