# Synthetic English-French, from the grammar in pyro_embedalign/text/sample.py.
defaults: [files, _self_]
name: sample
languages: [en, fr]
limit: 2000
