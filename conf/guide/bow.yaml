_target_: pyro_embedalign.guides.BowGuide
