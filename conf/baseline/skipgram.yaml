_target_: pyro_embedalign.evaluation.baselines.SkipGram
epochs: 5
window: 5
min_count: 1
