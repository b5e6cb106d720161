_target_: pyro_embedalign.bsg.WindowGuide
window: 2
hidden: 100
