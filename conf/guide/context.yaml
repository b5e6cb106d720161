_target_: pyro_embedalign.context_guide.ContextGuide
hidden: 192
cue_dim: 48
width: 5
reach: 8
hide: 0.4
smoothing: 1.5
word_rate: ${oc.select:counts.implies.word_rate,1}
