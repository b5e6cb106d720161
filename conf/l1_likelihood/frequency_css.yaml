_target_: pyro_embedalign.likelihoods.FrequencyCSSLikelihood
bias: ${likelihood.bias}
negatives: ${oc.select:counts.implies.l1_negatives,64}
bfloat16: false # it does not pay for so few
