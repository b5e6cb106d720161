# @package _global_
# Our best settings for meaning, chosen on the LST trial split, and all the English-French text that we have.
defaults:
  - align
  - override /data: hansards_europarl
  - override /counts: none
  - _self_

directions: forward
ensemble: 1
dim: 128
decode: { method: forward }
trainer: { kl: { max_weight: 0.2 } }
