"""Hints: log weights on links that come from outside the model. Each is a `text.bitext.Hint`."""
