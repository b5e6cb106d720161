# For `trainer.thinning`: the bias and the sample follow the frequencies of the thinned text.
defaults: [frequency_css, _self_]

negatives: 96
thinning: ${trainer.thinning}
