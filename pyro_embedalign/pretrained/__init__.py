"""A Hugging Face encoder, as the guide and as evidence of links. It needs the `pretrained` extra."""
