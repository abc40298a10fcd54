"""The results files of τ-bench and tau2-bench. `results.py` reads one into `run.py`'s `TauRun`."""
