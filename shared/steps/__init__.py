"""The steps of a run, as the state machine and the command line both call them."""
