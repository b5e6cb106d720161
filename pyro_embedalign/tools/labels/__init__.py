"""Labelled spans: their files, and carrying them from L1 to L2."""
