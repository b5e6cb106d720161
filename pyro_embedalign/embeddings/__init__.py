"""Embeddings, their files, and substitutes."""
