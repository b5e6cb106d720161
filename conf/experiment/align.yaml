# @package _global_
# The recipe behind `embedalign align`. docs/model.md gives the reasons.
defaults:
  - override /data: hansards100k
  - override /words: subwords
  - override /guide: conv
  - override /prior: hmm
  - override /trainer: sparse

directions: both
dim: 64
likelihood: { bias: unigram, negatives: 128 }
decode: { method: posterior, shortlist: 256, tail: 0, floor: 0.05 }
