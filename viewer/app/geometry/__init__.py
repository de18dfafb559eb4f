"""Turning, flipping, cropping and straightening in the window."""
