"""Picture and video files, in and out. No OpenCL."""
