# A few passes, with Adagrad on just the rows that a batch reads.
defaults: [paper, _self_]
epochs: null # these two follow the size of the corpus
batch_size: null
batch_scale: ${oc.select:counts.implies.batch_scale,1}
batch_cells: ${oc.select:counts.implies.batch_cells,1000000}
effort: ${oc.select:counts.implies.effort,null}
lr: 0.003
lr_decay: true
row_lr: 0.1
max_length: 200
known_repeats: 6
opening: 40000
agreement:
  start: ${oc.select:counts.implies.agreement,0.4}
kl: { ramp: 0.33, max_weight: 0.05 }
