# Section 3 of the paper.
epochs: 30
batch_size: 100
lr: 0.001
lr_decay: false
row_lr: null
max_length: 50
kl: { anneal: true, increment: 0.001, every: 500, ramp: null, max_weight: 1.0 }
agreement: { start: 1.0, weight: 0.5, floor: 0.05 }
