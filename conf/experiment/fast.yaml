# @package _global_
# `embedalign align --fast`: the aligner, smaller, for when time and memory matter more than the last point of AER.
defaults: [align, _self_]

dim: 32
likelihood: { negatives: 32 }
trainer:
  effort: 25
  min_passes: 0
  batch_scale: 1.5
  share: 0.5
  kl: { max_weight: 0.01 }
