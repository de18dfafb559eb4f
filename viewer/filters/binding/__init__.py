"""Gives a kernel its arguments, in the forms that it expects, and launches it."""
