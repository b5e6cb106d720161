# @package _global_
# `embedalign align --encoder NAME --set guide=pretrained`: the aligner, with a multilingual encoder as its guide.
defaults:
  - align
  - override /guide: pretrained
  - override /counts: none
  - _self_

ensemble: 1
dim: 128
trainer: { epochs: 3 } # it starts close to where it ends
