"""The live bench for users' kernels."""
