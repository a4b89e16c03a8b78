"""The record of one fetch, and reading the files that hold records."""
