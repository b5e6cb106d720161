# @package _global_
# The paper's model, with the whole KL term from the first step.
defaults:
  - override /data: hansards100k

trainer: { kl: { anneal: false } }
