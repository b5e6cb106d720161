_target_: pyro_embedalign.collocation.Collocation
window: 2
limit: 0.2
