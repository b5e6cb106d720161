# A few passes, with Adagrad on just the rows that a batch reads.
defaults: [paper, _self_]
epochs: null # these two follow the size of the corpus
batch_size: null
batch_scale: 2
batch_cells: 100000
effort: 50
min_passes: 0.3
processes: 1
lr: 0.003
lr_decay: true
row_lr: 0.15
max_length: 200
known_repeats: 6
distinct: true
kl: { ramp: 0.33, max_weight: 0.05 }
