"""Reads a kernel file: its preprocessed code and its kernels' signatures."""
