_target_: pyro_embedalign.latents.MixtureLatent
components: 8
