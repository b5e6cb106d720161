# @package _global_
# `embedalign align --fast`: the aligner, smaller, for when time and memory matter more than the last point of AER.
defaults: [align, _self_]

ensemble: 1
dim: ${oc.select:counts.implies.fast.dim,48}
likelihood:
  negatives: ${oc.select:counts.implies.fast.negatives,96}
l1_likelihood: { negatives: 16 }
trainer:
  effort: ${oc.select:counts.implies.fast.effort,null}
  processes: ${oc.select:counts.implies.fast.processes,2}
  batch_scale: 1.5
  share: 0.5
  opening: 20000
  kl: { max_weight: 0.01 }
  agreement: { start: 1.0 }
decode:
  shortlist: ${oc.select:counts.implies.shortlist,64}
