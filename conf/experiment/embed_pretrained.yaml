# @package _global_
# For meaning, with a frozen English encoder as the guide. It needs less text than `embed`, and is slower over each pair.
defaults:
  - align
  - override /guide: pretrained
  - _self_

directions: forward
ensemble: 1
dim: 384
guide: { name: sentence-transformers/all-MiniLM-L6-v2, layers: 0, multilingual: false }
decode: { method: forward }
