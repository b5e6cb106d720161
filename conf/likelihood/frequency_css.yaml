_target_: pyro_embedalign.likelihoods.FrequencyCSSLikelihood
bias: learned
negatives: ${oc.select:counts.implies.negatives,384}
bfloat16: true
