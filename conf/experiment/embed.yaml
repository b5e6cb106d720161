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
