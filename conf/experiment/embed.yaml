# @package _global_
# Our settings for meaning, chosen on the LST trial split, and all the English-French text that we have.
defaults:
  - align
  - override /data: hansards_europarl
  - override /guide: context
  - override /prior: uniform
  - override /corrector: none
  - _self_

directions: forward
dim: 384
words: { input_dim: 256, outputs: false }
likelihood: { negatives: 96, thinning: "${trainer.thinning}" }
l1_likelihood: { negatives: 192, thinning: "${trainer.thinning}" }
trainer:
  thinning: ${oc.select:counts.implies.thinning,null}
  effort: null
  share: 0.8
  batch_cells: 1000000
  row_lr: 0.07
  kl: { max_weight: 0.001 }
decode: { method: forward }
