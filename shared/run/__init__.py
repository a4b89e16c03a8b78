"""The phases of a run. Start reading at `workflow.py`."""
