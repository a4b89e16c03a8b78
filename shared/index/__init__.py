"""The searchable copy of the corpus, and the questions put to it."""
