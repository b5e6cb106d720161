_target_: pyro_embedalign.vectors.Tables
input_dim: 128
