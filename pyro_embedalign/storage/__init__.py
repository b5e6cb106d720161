"""Models and checkpoints on disk, and the migration of older formats. It needs no torch."""
