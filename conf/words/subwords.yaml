_target_: pyro_embedalign.subwords.SubwordTables
input_dim: ${dim}
buckets: 131072
buckets_per_word: 0.5
romanize: true
characters: true
ngram: 3
