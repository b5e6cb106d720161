_target_: pyro_embedalign.pretrained.guide.PretrainedGuide
name: google-bert/bert-base-multilingual-cased
layers: 8
tune: 0
multilingual: true
similarity: 2
dropout: 0.3
gain: 3
