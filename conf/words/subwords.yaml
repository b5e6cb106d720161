_target_: pyro_embedalign.subwords.SubwordTables
input_dim: ${dim}
buckets: 131072
romanize: false
characters: false
n: 4
