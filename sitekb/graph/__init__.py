"""The `sitekb graph` commands, and the engines that only they use."""
