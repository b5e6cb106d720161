_target_: pyro_embedalign.bsg.WindowGuide
window: 5
hidden: 100
