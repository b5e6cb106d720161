"""Our Pyro effect handlers."""
