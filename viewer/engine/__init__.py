"""Joins files to kernels: opening, rendering and saving. No OpenGL."""
