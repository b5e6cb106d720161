defaults: [files, _self_]
name: hansards
l1: hansards/train.en.xz
l2: hansards/train.fr.xz
languages: [en, fr]
dev: { l1: hansards/dev.en, l2: hansards/dev.fr, links: hansards/dev.naacl }
test: { l1: hansards/test.en, l2: hansards/test.fr, links: hansards/test.naacl }
