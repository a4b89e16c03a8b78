"""`make demo`: sitekb at work on a small site, with no account and no network."""
