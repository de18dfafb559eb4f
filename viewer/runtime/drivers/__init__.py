"""Starts OpenCL, and makes the drivers that pip installs work."""
