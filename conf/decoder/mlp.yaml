_target_: pyro_embedalign.layers.HiddenLayer
residual: false
