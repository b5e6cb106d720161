_target_: pyro_embedalign.priors.DiagonalPrior
tension: 4.0
null_probability: 0.08
