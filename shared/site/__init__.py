"""What a user says about a site: its settings, seeds and scope."""
