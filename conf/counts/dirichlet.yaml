_target_: pyro_embedalign.counts.model.DirichletCounts
word_prior: 12
stem_prior: 24
spelling: 7
discount: 0.3
null_probability: 0.2
floor: 0.001
sweeps: null # follows the size of the corpus
smoothing: 0.02
weight: null # these two follow the size of the corpus
neural_weight: null
memory: 200000
