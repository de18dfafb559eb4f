"""What a picture file says beside its pixels: reading it, and keeping it true through a save."""
