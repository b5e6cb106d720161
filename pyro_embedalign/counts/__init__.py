"""Link counts: an HMM aligner whose translation table is summed out. In numpy and numba, with no torch."""
