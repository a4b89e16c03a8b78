"""Fetching through Bright Data."""
