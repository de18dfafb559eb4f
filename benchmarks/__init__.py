"""Times clview beside its peers: python -m benchmarks --help."""
