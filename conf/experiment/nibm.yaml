# @package _global_
# Neural IBM 1: a conditional model, with no latent Gaussian and no term for L1. docs/paper.md explains the settings.
defaults:
  - override /data: hansards100k
  - override /words: subwords
  - override /latent: point
  - override /l1_likelihood: none
  - override /decoder: mlp
  - _self_

words: { input_dim: 256 }
likelihood: { bias: unigram, negatives: 2000 }
trainer: { epochs: 6, lr: 0.0003, lr_decay: true, row_lr: 0.1 }
