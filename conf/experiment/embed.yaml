# @package _global_
# Our settings for meaning, chosen on the dev sets, and all the English-French text that we have.
defaults:
  - align
  - override /data: hansards_europarl
  - override /words: input_subwords
  - override /guide: context
  - override /prior: uniform
  - override /likelihood: thinned_css
  - override /l1_likelihood: thinned_css
  - override /corrector: none
  - _self_

directions: forward
dim: 384
words: { input_dim: 256 }
trainer:
  distinct: false
  thinning: 0.00001
  effort: null
  batch_cells: 1000000
  row_lr: 0.07
  kl: { max_weight: 0.001 }
decode: { method: forward }
evaluation: { samples: 2 } # its exact softmax is large
