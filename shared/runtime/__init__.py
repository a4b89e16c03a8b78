"""Wiring a run to the place where it happens: this machine, or an AWS stack."""
