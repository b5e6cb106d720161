# @package _global_
# A small guide that always sees the word, trained on every token. It needs no link counts.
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
