_target_: pyro_embedalign.model.EmbedAlign
