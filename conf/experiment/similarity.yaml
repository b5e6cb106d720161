# @package _global_
# `embedalign align --encoder`: the aligner, with a multilingual encoder's similarities as further evidence.
defaults:
  - align
  - override /similarity: encoder
  - _self_
