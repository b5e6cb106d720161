# @package _global_
# The recipe behind `embedalign align`. docs/model.md gives the reasons.
defaults:
  - override /data: hansards100k
  - override /words: subwords
  - override /guide: conv
  - override /prior: hmm
  - override /likelihood: frequency_css
  - override /l1_likelihood: frequency_css
  - override /counts: dirichlet
  - override /corrector: conv
  - override /trainer: sparse

directions: both
dim: 48
likelihood: { bias: unigram }
decode: { method: posterior, shortlist: 16, rule: compounds, calibration: 0.6 }
