"""Words in context: their embeddings and the files of those, substitutes and senses."""
