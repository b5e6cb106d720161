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
ensemble: ${oc.select:counts.implies.ensemble,null} # null follows the size of the corpus
dim: ${oc.select:counts.implies.dim,96}
likelihood: { bias: unigram }
decode:
  method: posterior
  threshold: ${oc.select:counts.implies.threshold,null}
  shortlist: ${oc.select:counts.implies.shortlist,256}
  rule: ${oc.select:counts.implies.rule,mean}
  calibration: ${oc.select:counts.implies.calibration,1}
