"""The results files of τ-bench and tau2-bench. Start at `results.py`."""
