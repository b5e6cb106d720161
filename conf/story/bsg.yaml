_target_: pyro_embedalign.bsg.BayesianSkipGram
