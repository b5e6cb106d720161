_target_: pyro_embedalign.priors.UniformPrior
