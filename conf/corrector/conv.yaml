_target_: pyro_embedalign.corrector.settings.ConvCorrector
pairs: 400
folds: 4
epochs: 15
