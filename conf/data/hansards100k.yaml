# Every 11th pair of Hansards.
defaults: [hansards, _self_]
name: hansards100k
l1: hansards/train100k.en.xz
l2: hansards/train100k.fr.xz
