"""Checks that find a wrong set-up before it costs money."""
