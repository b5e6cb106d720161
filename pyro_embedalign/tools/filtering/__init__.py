"""Finding the pairs of a corpus that are not translations, with a reason for each."""
