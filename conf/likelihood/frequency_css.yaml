_target_: pyro_embedalign.likelihoods.FrequencyCSSLikelihood
bias: learned
negatives: 512
bfloat16: true
