_target_: pyro_embedalign.vectors.Tables
input_dim: 128
input_scale: null # Glorot's
