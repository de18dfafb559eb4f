"""Turning, flipping, cropping, straightening and squaring up in the window."""
