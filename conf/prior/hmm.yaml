_target_: pyro_embedalign.priors.HMMPrior
null_probability: 0.2
reach: 50
near: 8
