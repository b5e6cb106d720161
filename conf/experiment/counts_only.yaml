# @package _global_
# `embedalign align --counts-only`: the link counts, with no neural model.
defaults: [align, _self_]

counts_only: true
