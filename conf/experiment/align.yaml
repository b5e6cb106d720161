# @package _global_
# The recipe behind `embedalign align`. docs/model.md gives the reasons.
defaults:
  - override /data: hansards100k
  - override /words: subwords
  - override /guide: conv
  - override /prior: hmm
  - override /likelihood: frequency_css
  - override /l1_likelihood: frequency_css
  - override /trainer: sparse

directions: both
ensemble: null # follows the size of the corpus
dim: 96
likelihood: { bias: unigram }
decode: { method: posterior, shortlist: 256 }
