# @package _global_
# IBM model 2.
defaults:
  - override /data: hansards100k
  - override /baseline: ibm2
