_target_: pyro_embedalign.subwords.SubwordTables
input_dim: ${dim}
buckets: 131072
buckets_per_word: ${oc.select:counts.implies.buckets_per_word,16}
romanize: true
characters: true
ngram: 3
