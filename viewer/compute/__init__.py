"""Every image operation, in OpenCL. No OpenGL and no files."""
