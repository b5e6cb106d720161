# @package _global_
# `embedalign align --fast`: the aligner, smaller, for when time matters more than the last point of AER.
defaults: [align, _self_]

ensemble: 1
dim: 48
likelihood: { negatives: 96 }
l1_likelihood: { negatives: 16 }
trainer: { batch_scale: 1.5, share: 0.5, opening: 20000, kl: { max_weight: 0.01 }, agreement: { start: 1.0 } }
decode: { shortlist: 64 }
