# @package _global_
# Neural IBM 1: a conditional model, with no latent Gaussian and no term for L1.
defaults:
  - override /data: hansards100k
  - override /latent: point
  - override /l1_likelihood: none
  - override /decoder: mlp
