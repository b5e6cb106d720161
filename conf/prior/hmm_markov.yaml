# The same prior, enumerated link by link. It is slow, and is there to read and to test against.
defaults: [hmm, _self_]
_target_: pyro_embedalign.priors.MarkovHMMPrior
