# @package _global_
# Our best settings for meaning, chosen on the LST trial split.
defaults:
  - align
  - override /data: hansards
  - _self_

directions: forward
ensemble: 1
dim: 128
decode: { method: forward }
trainer: { kl: { max_weight: 0.2 } }
# The context is mostly dropped, on a corpus of any size: a word's own vector must then hold its meaning.
guide: { width: 5, dropout: 0, context_dropout: 0.7, dropout_tokens: 1000000000 }
