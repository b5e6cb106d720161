# Your own two files. The other corpora start from these keys.
name: files
root: ${oc.env:EMBEDALIGN_DATA,null}
mirror: ${oc.env:EMBEDALIGN_MIRROR,null}
l1: null
l2: null
languages: [en, en]
encoding: utf-8-sig
tokenize: false
raw: false
also: []
others: []
limit: null
dev: { l1: null, l2: null, links: null, flip: false, one_based: false }
test: { l1: null, l2: null, links: null, flip: false, one_based: false }
