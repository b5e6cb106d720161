# The paper's model on the synthetic sample. docs/configs.md explains each key.
defaults:
  - _self_
  - data: sample
  - story: embedalign
  - words: rows
  - latent: standard
  - prior: uniform
  - collocation: none
  - guide: birnn
  - likelihood: css
  - l1_likelihood: same
  - head: linear
  - decoder: linear
  - baseline: none
  - counts: none
  - similarity: none
  - corrector: none
  - trainer: paper
  - override hydra/job_logging: none # Hydra logs to standard output, which is for results
  - override hydra/hydra_logging: none

directions: forward
counts_only: false
decode: { method: forward, threshold: 0.5, shortlist: null, rule: mean, calibration: 1 }
evaluation: { samples: 10, tasks: [] }
dim: 100
max_vocabulary: 200000
bare_words: true
seed: 0
device: auto
threads: null
resume: false

hydra:
  callbacks:
    summary: { _target_: pyro_embedalign.run.Summary }
  output_subdir: null # the saved model holds the resolved config
  run:
    dir: runs/${now:%Y-%m-%d_%H-%M-%S_%f}
  sweep:
    dir: runs/${now:%Y-%m-%d_%H-%M-%S_%f}
