# For `trainer.thinning`: the bias and the sample follow the frequencies of the thinned text.
defaults: [frequency_css, _self_]

negatives: 192
thinning: ${trainer.thinning}
