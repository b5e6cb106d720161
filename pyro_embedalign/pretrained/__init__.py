"""`guide=pretrained`: a Hugging Face encoder as the guide. It needs the `pretrained` extra."""
