# @package _global_
# z is a trained projection of a frozen English encoder. It needs less text than `embed_pretrained`, and scores lower.
defaults:
  - align
  - override /guide: pretrained
  - override /counts: none
  - _self_

directions: forward
ensemble: 1
dim: 384
guide: { name: sentence-transformers/all-MiniLM-L6-v2, layers: 0, multilingual: false, gain: 30, dropout: 0.1 }
data: { limit: 20000 }
# Gentle, since the encoder knows more of English than this text can teach.
trainer: { epochs: 1, lr: 0.001, row_lr: 0.02, kl: { max_weight: 0 } }
decode: { method: forward }
