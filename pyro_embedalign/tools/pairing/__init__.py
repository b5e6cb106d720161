"""Pairing the sentences of two documents that translate each other."""
