_target_: pyro_embedalign.guides.BiRNNGuide
hidden: 100
