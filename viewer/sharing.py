"""OpenCL and OpenGL sharing for any pyopencl program, on the stock wheel, which is built without it.

    queue = create_shared_queue()                     # with your GL context current
    with SharedTexture(queue, texture) as shared:
        with shared.acquired() as image:              # once a frame
            kernel(queue, size, None, image)

Importing this gives `PYOPENCL_NO_CACHE` and three of PoCL's variables values for the whole process, unless
they are set, and turns off PyOpenGL's error checking if it has yet to be imported.
"""

from viewer.display.interop import SharingError
from viewer.display.sharing import SharedTexture, create_shared_queue

__all__ = ["SharedTexture", "SharingError", "create_shared_queue"]
