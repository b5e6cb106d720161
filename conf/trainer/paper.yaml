# Section 3 of the paper.
epochs: 30
batch_size: 100
lr: 0.001
max_length: 50
kl:
  anneal: true
  increment: 0.001
  every: 500
  max_weight: 1.0
