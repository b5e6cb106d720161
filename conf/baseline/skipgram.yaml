_target_: pyro_embedalign.baselines.skipgram.SkipGram
epochs: 5
window: 5
min_count: 1
