"""A small network that turns an aligner's probabilities into scores. It comes trained, and can learn further."""
