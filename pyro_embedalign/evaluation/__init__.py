"""Measures of a trained model, other than AER."""
