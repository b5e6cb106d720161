defaults: [files, _self_]
name: multi30k
l1: multi30k/train.en.xz
l2: multi30k/train.fr.xz
languages: [en, fr]
