"""From a trained model to link probabilities, and from those to links."""
