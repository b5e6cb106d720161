# Each English caption with both its French and its German.
defaults: [multi30k, _self_]
name: multi30k_three_way
others:
  - { language: de, l2: multi30k/train.de.xz }
