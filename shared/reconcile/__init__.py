"""From a run's evidence to the next manifest, and from that to `docs/`."""
