# The paper's English-German training corpus, without gold links.
defaults: [files, _self_]
name: europarl_ende
l1: europarl-ende/train.en.xz
l2: europarl-ende/train.de.xz
languages: [en, de]
tokenize: true
