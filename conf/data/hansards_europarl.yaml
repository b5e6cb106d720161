# Both English-French corpora, one after the other.
defaults: [hansards, _self_]
name: hansards_europarl
also:
  - { l1: europarl-enfr/train.en.xz, l2: europarl-enfr/train.fr.xz, tokenize: true }
