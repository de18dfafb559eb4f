"""Two pictures or clips in step: how they are shown, and how far they differ."""
