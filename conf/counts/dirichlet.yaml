_target_: pyro_embedalign.counts.model.DirichletCounts
word_prior: 12
stem_prior: 24
spelling: 7
discount: 0.3
null_probability: 0.2
floor: 0.001
sweeps: null # follows the size of the corpus
doubt: 0.02
weight: 0.65
neural_weight: 0.35

# Other files read these, and fall back on what a model with no teacher needs. Set the keys that read them.
implies:
  dim: 48
  ensemble: 1
  warmup: 0
  agreement: 1.0
  effort: 150
  batch_scale: 2
  batch_cells: 100000
  negatives: 64
  l1_negatives: 16
  buckets_per_word: 0.5
  shortlist: 16
  rule: compounds
  threshold: 0.5
  calibration: 0.6
  thinning: 0.00001
  word_rate: 0.2
  fast: { dim: 32, effort: 25, negatives: 32, processes: 1 }
