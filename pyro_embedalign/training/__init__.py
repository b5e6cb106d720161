"""Training an aligner. `trainer.py` runs the parts in order, and `loop.py` is the SVI loop."""
