_target_: pyro_embedalign.likelihoods.FrequencyCSSLikelihood
bias: learned
negatives: 64
bfloat16: true
