"""The commands. Each imports what is slow only when it runs."""
