"""A small network that learns from a few gold pairs how to correct an aligner's links."""
