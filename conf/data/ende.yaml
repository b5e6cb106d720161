# There are no dev links, so the last epoch is the one that is kept.
defaults: [files, _self_]
name: ende
l1: ende/train.en.xz
l2: ende/train.de.xz
languages: [en, de]
test: { l1: ende/gold.en, l2: ende/gold.de, links: ende/gold.de-en.align, flip: true }
