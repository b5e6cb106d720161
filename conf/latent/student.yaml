_target_: pyro_embedalign.latents.StudentLatent
degrees: 4
