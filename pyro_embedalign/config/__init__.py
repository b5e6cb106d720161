"""The typed config, and composing it with Hydra."""
