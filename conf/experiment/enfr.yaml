# @package _global_
# The paper's BiRNN model and settings, for English-French.
defaults:
  - override /data: hansards100k
  - override /guide: birnn
  - override /prior: uniform
  - override /trainer: paper
