_target_: pyro_embedalign.latents.PointLatent
