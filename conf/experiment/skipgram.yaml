# @package _global_
# gensim's skip-gram, on the L1 text.
defaults:
  - override /data: hansards100k
  - override /baseline: skipgram
