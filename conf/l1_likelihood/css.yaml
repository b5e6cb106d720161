_target_: pyro_embedalign.likelihoods.CSSLikelihood
bias: learned
negatives: 1000
