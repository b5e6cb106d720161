# Section 3 of the paper.
epochs: 30
batch_size: 100
batch_scale: 1
batch_cells: 1000000
share: 1
effort: null
min_passes: 0
thinning: null
lr: 0.001
lr_decay: false
row_lr: null
distinct: false
max_length: 50
known_repeats: 1
sync_every: 25
checkpoint_seconds: 300
capture: true
processes: 2
kl: { anneal: true, increment: 0.001, every: 500, ramp: null, max_weight: 1.0 }
