"""Carries out key bindings, and gives the mouse to tools. Nothing here draws, so all works under `--bare`."""
