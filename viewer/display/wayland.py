"""Asks the Wayland compositor what GLFW cannot be asked."""

from __future__ import annotations

import ctypes
import os
from ctypes import CFUNCTYPE, byref, c_char_p, c_uint32, c_void_p

_WL_DISPLAY_GET_REGISTRY = 1
_OnGlobal = CFUNCTYPE(None, c_void_p, c_void_p, c_uint32, c_char_p, c_uint32)
_OnGlobalRemove = CFUNCTYPE(None, c_void_p, c_void_p, c_uint32)


class _RegistryListener(ctypes.Structure):
    _fields_ = (("on_global", _OnGlobal), ("on_global_remove", _OnGlobalRemove))


def lacks_seat() -> bool:
    """True only if a compositor answers, and offers no input devices."""
    # A socket that was handed down serves one connection, which must be the window's.
    if not os.environ.get("WAYLAND_DISPLAY") or "WAYLAND_SOCKET" in os.environ:
        return False
    try:
        client = ctypes.CDLL("libwayland-client.so.0")
    except OSError:
        return False
    client.wl_display_connect.restype = client.wl_proxy_marshal_constructor.restype = c_void_p
    if not (display := c_void_p(client.wl_display_connect(None))):
        return False
    offered: set[bytes] = set()
    listener = _RegistryListener(
        _OnGlobal(lambda _data, _registry, _name, interface, _version: offered.add(interface)),
        _OnGlobalRemove(lambda *_: None),
    )
    interface = byref(c_void_p.in_dll(client, "wl_registry_interface"))
    registry = c_void_p(
        client.wl_proxy_marshal_constructor(display, _WL_DISPLAY_GET_REGISTRY, interface, None)
    )
    client.wl_proxy_add_listener(registry, byref(listener), None)
    has_answered = client.wl_display_roundtrip(display) >= 0
    client.wl_proxy_destroy(registry)
    client.wl_display_disconnect(display)
    return has_answered and b"wl_seat" not in offered
