# @package _global_
# IBM model 1.
defaults:
  - override /data: hansards100k
  - override /baseline: ibm1
