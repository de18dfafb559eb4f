"""Choosing filters and setting their parameters in the window."""
