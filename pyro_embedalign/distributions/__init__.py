"""The distributions that the model adds to those of Pyro."""
