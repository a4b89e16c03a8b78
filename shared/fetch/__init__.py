"""Fetchers, which land pages as records, and the reader of those records."""
