# @package _global_
# `embedalign align --fast`: the aligner, smaller, for when time matters more than the last point of AER.
defaults: [align, _self_]

ensemble: 1
dim: 32
likelihood: { negatives: 128 }
l1_likelihood: { negatives: 16 }
trainer: { batch_scale: 2, agreement: { start: 1.0 } }
decode: { shortlist: 64 }
