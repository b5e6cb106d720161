# The paper's training corpus. As in the paper, the gold links are those of Hansards.
defaults: [hansards, _self_]
name: europarl_enfr
l1: europarl-enfr/train.en.xz
l2: europarl-enfr/train.fr.xz
tokenize: true
