_target_: pyro_embedalign.guides.ConvGuide
width: 3
dropout: 0.3
context_dropout: 0.6
dropout_tokens: 50000
