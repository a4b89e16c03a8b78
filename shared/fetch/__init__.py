"""The fetchers, which turn addresses into records."""
