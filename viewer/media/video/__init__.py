"""Clips: reading and writing video files, Y4M and raw YUV. Only the `container` modules load PyAV."""
