"""One OpenCL device: its queue, memory and programs, and pixels on it."""
