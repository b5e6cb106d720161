# @package _global_
# The paper's BiRNN model and settings, for English-German.
defaults:
  - override /data: ende
  - override /guide: birnn
  - override /prior: uniform
  - override /trainer: paper
