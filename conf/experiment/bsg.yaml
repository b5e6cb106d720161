# @package _global_
# The Bayesian skip-gram, on the L1 text. It gives no links.
defaults:
  - override /data: hansards100k
  - override /story: bsg
  - override /guide: window
  - override /likelihood: none
  - override /l1_likelihood: frequency_css

words: { input_dim: "${dim}" }
l1_likelihood: { negatives: 100 }
trainer: { epochs: 2, lr_decay: true, row_lr: 0.1, kl: { anneal: false, max_weight: 0.5 } }
evaluation: { samples: 0 }
