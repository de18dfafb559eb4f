"""A program's own arrays on a device, from pyopencl, PyTorch, CuPy or any CUDA library, in and out."""
