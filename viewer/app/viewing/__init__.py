"""Zoom, pan, exposure and channels: what changes the screen and never a saved file."""
