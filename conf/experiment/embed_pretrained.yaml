# @package _global_
# `embed`, with a frozen masked language model of English beside its guide.
defaults:
  - embed
  - override /guide: masked_lm
  - _self_

dim: 768
words: { input_dim: 512, share: 0.5 }
