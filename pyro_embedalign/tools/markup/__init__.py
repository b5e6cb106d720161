"""Carrying inline tags from a segment into its translation."""
