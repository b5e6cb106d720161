_target_: pyro_embedalign.likelihoods.Likelihood
bias: learned
