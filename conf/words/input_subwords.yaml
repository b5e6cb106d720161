# Only the guide's inputs have a spelling, which is faster.
defaults: [subwords, _self_]

outputs: false
