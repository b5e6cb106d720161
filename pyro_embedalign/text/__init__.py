"""Reading, tokenising and numbering text. Nothing here imports torch."""
