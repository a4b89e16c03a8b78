"""PDF and office files to Markdown. Start at `convert.py`."""
