# @package _global_
# The aligner with no link counts: it warms up, makes its directions agree, and is an ensemble on a tiny corpus.
defaults:
  - align
  - override /counts: none
