"""Correcting links a pair at a time, while the aligner learns from the corrections."""
