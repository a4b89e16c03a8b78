"""The checks that only `sitekb doctor` makes."""
