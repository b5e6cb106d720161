_target_: pyro_embedalign.pretrained.evidence.EncoderSimilarity
name: sentence-transformers/LaBSE
layers: [6, 8]
sharpness: 14
weight: 1.5
share: 0.55
fit: null # training measures it on the text
