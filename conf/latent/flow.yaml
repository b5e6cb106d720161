_target_: pyro_embedalign.latents.FlowLatent
flows: 2
