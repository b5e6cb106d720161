_target_: pyro_embedalign.layers.Layer
