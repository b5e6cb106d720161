_target_: pyro_embedalign.likelihoods.FrequencyCSSLikelihood
bias: learned
negatives: 384
bfloat16: true
