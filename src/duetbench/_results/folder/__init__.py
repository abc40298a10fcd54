"""The run folder and its files. Start at `run_folder.py`."""
