"""What a user holds: building a model, finding links with it, and storing it."""
