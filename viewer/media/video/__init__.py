"""Clips: reading and writing video files, Y4M, raw frames, animations and numbered pictures."""
