"""The typed config, and composing it with Hydra."""

DEFAULT_ENCODER = "sentence-transformers/LaBSE"
