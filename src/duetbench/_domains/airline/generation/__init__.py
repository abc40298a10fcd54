"""Generated airline tasks.

`atoms/` draws what a customer asks for, using the helpers of `scene.py`. `decisions.py` gives the
right response under a `Policy`. `company/` makes the built-in data, and `desk.py` joins them up.
"""
