# @package _global_
# `embed`, with a frozen masked language model of English beside its guide.
defaults:
  - embed
  - override /guide: masked_lm
  - _self_

dim: 640
words: { share: 0.5 }
