# @package _global_
# The paper's model without its L2 half. It gives no links.
defaults:
  - override /data: hansards100k
  - override /likelihood: none
  - override /l1_likelihood: css
