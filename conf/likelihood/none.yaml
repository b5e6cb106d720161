_target_: pyro_embedalign.likelihoods.NoLikelihood
bias: unigram
