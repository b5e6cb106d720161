"""The paper's Tables 2 to 9, with our figures beside its own: `python -m benchmarks.paper`."""
