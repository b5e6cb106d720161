# @package _global_
# As `embed`, with a frozen English encoder as the guide. It needs less text, and takes far longer over each pair.
defaults:
  - embed
  - override /data: hansards100k
  - override /guide: pretrained
  - _self_

guide: { name: sentence-transformers/all-MiniLM-L6-v2, layers: 0, multilingual: false }
