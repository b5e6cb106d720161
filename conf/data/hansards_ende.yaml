# Two separate bitexts: English-French, and English-German.
defaults: [hansards100k, _self_]
name: hansards_ende
others:
  - language: de
    l1: ende/train.en.xz
    l2: ende/train.de.xz
    test: { l1: ende/gold.en, l2: ende/gold.de, links: ende/gold.de-en.align, flip: true }
