"""A strict stand-in for a driver's GL sharing, at the ctypes boundary. It proves nothing about any driver.

Contexts and images are the real driver's, and the texture is real GL's. The double moves pixels between
the two only at the moments when the specification makes them visible, and notes each rule that is broken.
"""

import ctypes
import time
from dataclasses import dataclass

import numpy as np

from viewer.display import binding, interop, sharing
from viewer.display.gl import GL, integer
from viewer.display.screen import Screen
from viewer.runtime.drivers.opencl import cl

# The top bit is set, as it may be on Windows; a handle cut to 32 bits or refused for its sign would show.
GL_CONTEXT, GL_DISPLAY = 0xFFFF_8123_4567_89A0, 0x7F12_3456_7890
PLATFORM = 0x1084
PROPERTIES = {
    "wgl": {0x2008: GL_CONTEXT, 0x200B: GL_DISPLAY},
    "glx": {0x2008: GL_CONTEXT, 0x200A: GL_DISPLAY},
    "egl": {0x2008: GL_CONTEXT, 0x2009: GL_DISPLAY},
    "cgl": {0x10000000: GL_DISPLAY},
}
_HANDLE = ctypes.CFUNCTYPE(ctypes.c_void_p)
_LIBRARIES = {
    "wgl": ("opengl32", {"wglGetCurrentContext": GL_CONTEXT, "wglGetCurrentDC": GL_DISPLAY}),
    "glx": ("libGLX", {"glXGetCurrentContext": GL_CONTEXT, "glXGetCurrentDisplay": GL_DISPLAY}),
    "egl": ("libEGL", {"eglGetCurrentContext": GL_CONTEXT, "eglGetCurrentDisplay": GL_DISPLAY}),
    "cgl": ("OpenGL.framework", {"CGLGetCurrentContext": GL_CONTEXT, "CGLGetShareGroup": GL_DISPLAY}),
}


@dataclass
class _Shared:
    image: cl.Image
    texture: int
    state: str = "GL's"  # Then "acquired", then "released" until the queue is finished.


class SharingDouble:
    def __init__(self, monkeypatch, device, system="glx", has_gl_event=False):
        self.violations = []
        self.calls = []
        self.failures = {}
        """A function's name, and the status with which it is to fail from now on."""
        self.loses_writes = False
        self.drives_gl = True
        self._device, self._system, self._has_gl_event = device, system, has_gl_event
        self._contexts, self._shared, self._gl_is_busy = [], {}, False
        for name, prototype in interop.PROTOTYPES.items():
            setattr(self, name, prototype(self._entry(name)))
        monkeypatch.setattr(interop, "loader", lambda: self)
        monkeypatch.setattr(sharing, "claims_sharing", lambda candidate: candidate == device)
        monkeypatch.setattr(sharing, "synchronises_itself", lambda candidate: has_gl_event)
        monkeypatch.setattr(binding, "_load", self._library)
        self._watch(monkeypatch, cl.CommandQueue, "finish", self._on_cl_finish)
        self._watch(monkeypatch, Screen, "close", lambda *_: self._on_gl_teardown())
        self._watch(monkeypatch, GL, "glFinish", lambda: setattr(self, "_gl_is_busy", False))
        self._watch(
            monkeypatch,
            GL,
            "glDeleteTextures",
            lambda *a: [self._on_storage_lost(t) for t in np.ravel(a[-1])],
        )
        self._watch(monkeypatch, GL, "glTexImage2D", lambda *_: self._on_storage_lost(_bound_texture()))
        for name in ("glBlitFramebuffer", "glGetTexImage"):
            self._watch(monkeypatch, GL, name, self._on_gl_use)

    def _require(self, condition, rule):
        if not condition:
            self.violations.append(rule)

    def _entry(self, name):
        def entry(*arguments):
            self.calls.append(name)
            if status := self.failures.get(name):
                if not name.startswith("clCreate"):
                    return status
                arguments[-1][0] = status
                return None
            try:
                return getattr(self, f"_{name[2].lower()}{name[3:]}")(*arguments)
            except Exception as error:  # ctypes would print it and go on.
                self.violations.append(f"{name}: {error!r}")
                return 0

        return entry

    @staticmethod
    def _watch(monkeypatch, owner, name, before):
        real = getattr(owner, name)

        def watched(*arguments):
            before(*arguments)
            return real(*arguments)

        monkeypatch.setattr(owner, name, watched)

    def _library(self, name):
        part, handles = _LIBRARIES[self._system]
        if part not in name:
            return None
        # As in a real library, a function returns a C int until it is told otherwise.
        functions = {key: _HANDLE(lambda value=value: value) for key, value in handles.items()}
        untyped = {key: ctypes.cast(f, ctypes.CFUNCTYPE(ctypes.c_int)) for key, f in functions.items()}
        return type("Library", (), {"kept": functions, **untyped})

    def _check_properties(self, array):
        given, i = {}, 0
        while array[i]:
            given[array[i]], i = array[i + 1] % 2**64, i + 2
        platform = {} if self._system == "cgl" else {PLATFORM: self._device.platform.int_ptr}
        self._require(given == PROPERTIES[self._system] | platform, f"wrong properties: {given}")

    def _getExtensionFunctionAddressForPlatform(self, platform, name):  # noqa: N802
        return ctypes.cast(getattr(self, name.decode()), ctypes.c_void_p).value

    def _getGLContextInfoKHR(self, properties, query, size, value, size_out):  # noqa: N802
        self._check_properties(properties)
        self._require(query == 0x2006 and self._system != "cgl", "wrong query for the current device")
        ctypes.c_void_p.from_address(value).value = self._device.int_ptr
        size_out[0] = size if self.drives_gl else 0
        return 0

    def _getGLContextInfoAPPLE(self, context, cgl_context, query, size, value, size_out):  # noqa: N802
        self._require((cgl_context, query) == (GL_CONTEXT, 0x10000002), "wrong query for the current device")
        ctypes.c_void_p.from_address(value).value = self._device.int_ptr
        return 0

    def _createContext(self, properties, count, devices, notify, data, status):  # noqa: N802
        self._check_properties(properties)
        self._require(devices[:count] == [self._device.int_ptr] * (self._system != "cgl"), "wrong devices")
        self._contexts.append(cl.Context([self._device]))
        return self._handed_over(self._contexts[-1], "clRetainContext")

    def _createFromGLTexture(self, context, flags, target, level, texture, status):  # noqa: N802
        self._require((target, level) == (GL.GL_TEXTURE_2D, 0), "not level 0 of a 2D texture")
        GL.glBindTexture(target, texture)
        filtering = integer(GL.glGetTexParameteriv, target, GL.GL_TEXTURE_MIN_FILTER)
        self._require(filtering in (GL.GL_NEAREST, GL.GL_LINEAR), "the texture is incomplete")
        width, height, stored = (
            integer(GL.glGetTexLevelParameteriv, target, 0, what)
            for what in (GL.GL_TEXTURE_WIDTH, GL.GL_TEXTURE_HEIGHT, GL.GL_TEXTURE_INTERNAL_FORMAT)
        )
        self._require(stored == GL.GL_RGBA8, "not a format that must be shareable")
        # A driver may store RGBA8 as BGRA, so anything but write_imagef would swap the colours.
        bgra = cl.ImageFormat(cl.channel_order.BGRA, cl.channel_type.UNORM_INT8)
        owner = next(each for each in self._contexts if each.int_ptr == context)
        image = cl.create_image(owner, flags, bgra, shape=(width, height))
        self._shared[image.int_ptr] = _Shared(image, texture)
        return self._handed_over(image, "clRetainMemObject")

    def _enqueueAcquireGLObjects(self, queue, count, images, *events):  # noqa: N802
        self._require(self._has_gl_event or not self._gl_is_busy, "acquired while GL was not finished")
        for shared in (self._shared[handle] for handle in images[:count]):
            self._require(shared.state == "GL's", f"acquired when it was {shared.state}")
            shared.state = "acquired"
            # Whatever was written before the acquire is lost.
            scribble = np.full((*shared.image.shape[::-1], 4), 0x5A, np.uint8)
            self._copy(cl.CommandQueue.from_int_ptr(queue), shared.image, scribble, shared.image)
        return 0

    def _enqueueReleaseGLObjects(self, queue, count, images, *events):  # noqa: N802
        for shared in (self._shared[handle] for handle in images[:count]):
            self._require(shared.state == "acquired", f"released when it was {shared.state}")
            shared.state, shared.pixels = "released", np.empty((*shared.image.shape[::-1], 4), np.uint8)
            self._copy(cl.CommandQueue.from_int_ptr(queue), shared.pixels, shared.image, shared.image)
        if self._has_gl_event:
            self._on_cl_finish(queue)
        return 0

    @staticmethod
    def _copy(queue, destination, source, image):
        cl.enqueue_copy(queue, destination, source, origin=(0, 0), region=image.shape)

    @staticmethod
    def _handed_over(thing, retain):
        """With a reference for the caller, beside the one that the double keeps to count by."""
        getattr(_REAL_LOADER, retain)(ctypes.c_void_p(thing.int_ptr))
        return thing.int_ptr

    def _on_cl_finish(self, queue):
        for shared in list(self._shared.values()):
            if shared.state == "released":
                shared.state = "GL's"
                if not self.loses_writes:
                    GL.glBindTexture(GL.GL_TEXTURE_2D, shared.texture)
                    size = shared.image.shape
                    GL.glTexSubImage2D(
                        GL.GL_TEXTURE_2D, 0, 0, 0, *size, GL.GL_BGRA, GL.GL_UNSIGNED_BYTE, shared.pixels
                    )

    def _on_gl_use(self, *arguments):
        self._gl_is_busy = True
        for shared in self._shared.values():
            self._require(shared.state == "GL's", f"GL was used while a texture was {shared.state}")

    def _on_storage_lost(self, texture):
        for handle, shared in list(self._shared.items()):
            if shared.texture == texture:
                self._require(_settles_to_one(shared.image), "the texture went before its image")
                del self._shared[handle]

    def _on_gl_teardown(self):
        self._require(not self._shared, "a shared texture outlived GL")
        for context in self._contexts:
            self._require(_settles_to_one(context), "the OpenCL context outlived GL")


def _settles_to_one(thing):
    """PoCL's threads let go of a finished command's objects a moment after it is reported done."""
    deadline_s = time.perf_counter() + 1
    while thing.reference_count > 1 and time.perf_counter() < deadline_s:
        time.sleep(0.005)
    return thing.reference_count == 1


def _bound_texture():
    return integer(GL.glGetIntegerv, GL.GL_TEXTURE_BINDING_2D)


_REAL_LOADER = interop.loader()
