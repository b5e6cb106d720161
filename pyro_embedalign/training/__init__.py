"""The SVI loop and what it is made of."""
