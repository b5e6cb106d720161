_target_: pyro_embedalign.likelihoods.FrequencyCSSLikelihood
bias: ${likelihood.bias}
negatives: 16
bfloat16: false # it does not pay for so few
