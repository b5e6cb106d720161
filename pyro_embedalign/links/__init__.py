"""Links and their probabilities: their types, their files, symmetrising them and scoring them."""
