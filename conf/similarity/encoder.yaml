_target_: pyro_embedalign.pretrained.evidence.EncoderSimilarity
name: sentence-transformers/LaBSE
layers: [6, 8]
sharpness: 14
weight: 1.5
share: 0.55
vectors: 1.0
pairs: null # 3,000 on a CPU, and all on a GPU
fit: null # training measures it on the text
