"""`clview doctor`. Each test runs in a process of its own, so that a driver's crash is a finding."""

from __future__ import annotations

import contextlib
import json
import logging
import platform
import subprocess
import sys
from argparse import Namespace
from typing import Any

import viewer
from viewer.base import remedies
from viewer.base.errors import DeviceError, ViewerError, printable
from viewer.base.geometry import Size
from viewer.runtime.child import answer_stream, cause_of_death, run_apart
from viewer.runtime.drivers.opencl import all_devices, cl, describe, driver_errors, is_gpu
from viewer.runtime.selection import candidates, prove

_TIMEOUT_S = 120


def run(options: Namespace) -> int:
    """Fails only if pictures cannot be rendered: a machine with no GL, or no sharing, is still of use."""
    devices = all_devices()
    ranked = candidates(options.device) if devices else []
    failures = {device: _failure(device) for device in devices}
    # As `choose_device` has it: only a CPU driver that fails is passed over.
    chosen = next((device for device in ranked if is_gpu(device) or not failures[device]), None)
    chosen = chosen or next(iter(ranked), None)
    findings: dict[str, Any] = {
        "clview": viewer.__version__,
        "python": platform.python_version(),
        "system": platform.platform(),
        "devices": [
            {
                "index": index,
                "name": describe(device),
                "type": "GPU" if is_gpu(device) else "CPU",
                "default": device == chosen,
                "error": failures[device],
            }
            for index, device in enumerate(devices)
        ],
        "window": _window_in_child(options.device) if devices else {"error": "not tried without OpenCL"},
    }
    errors = [entry["error"] for entry in findings["devices"] if entry["default"]]
    findings["error"] = errors[0] if errors else f"no OpenCL driver was found; {remedies.opencl_driver()}"
    findings["ok"] = findings["error"] is None
    print(json.dumps(findings, indent=2) if options.json else "\n".join(map(printable, _lines(findings))))
    if findings["error"]:
        raise DeviceError(findings["error"])
    return 0


def _lines(findings: dict[str, Any]) -> list[str]:
    lines = [f"clview {findings['clview']}, Python {findings['python']}, {findings['system']}", "", "OpenCL"]
    for entry in findings["devices"]:
        lines.append(
            f"  {entry['index']}: {entry['type']} {entry['name']}{', the default' * entry['default']}"
        )
        lines.append(f"     {entry['error'] or 'ran a kernel, with the right result'}")
    if not findings["devices"]:
        lines.append(f"  {findings['error']}")
    window = findings["window"]
    if "error" in window:
        return [*lines, "", "OpenGL", f"  {window['error']}"]
    lines += ["", "OpenGL", f"  {window['gl_renderer']}, {window['gl_version']}, through {window['binding']}"]
    if not window["display"]:
        lines.append("  no window can open here; 'clview render' and --headless work without one")
    lines += ["", "Sharing", f"  {window['backend']}, on {window['device']}", f"  {window['reason']}"]
    if window["backend"] == "copy":
        has_gpu = any(entry["type"] == "GPU" for entry in findings["devices"])
        advice = (
            "run OpenGL and OpenCL on the same card" if has_gpu else "install a graphics card's OpenCL driver"
        )
        lines.append(f"  copying gives the same pixels; to share, {advice}")
    return lines


def _failure(device: cl.Device) -> str | None:
    try:
        prove(device, again=True)
    except DeviceError as error:
        return str(error).removesuffix(". 'clview doctor' tests it again")
    return None


def _window_in_child(device: int | str | None) -> dict[str, Any]:
    try:
        child = run_apart(_serve_parent, json.dumps(device).encode(), _TIMEOUT_S)
    except subprocess.TimeoutExpired:
        return {"error": f"the driver did not answer in {_TIMEOUT_S} s; update it"}
    try:
        return dict(json.loads(child.stdout))
    except ValueError:
        last_words = b"".join(child.stderr.splitlines()[-1:]).decode(errors="replace")
        cause = last_words or cause_of_death(child.returncode)
        return {"error": f"the driver crashed ({cause}); update it, or use --backend copy"}


def _test_window(wanted: str | None) -> dict[str, Any]:
    from viewer.display import gl
    from viewer.display.binding import current_binding
    from viewer.display.bridge import Bridge
    from viewer.display.egl_screen import EglScreen
    from viewer.display.screens import open_screen

    all_devices()  # ROCm finds no device if GL has started first.
    with (
        contextlib.closing(open_screen(Size(64, 64), headless=True)) as screen,
        contextlib.closing(Bridge("auto", wanted)) as bridge,
    ):
        binding = current_binding()
        return {
            "display": not isinstance(screen, EglScreen),
            "binding": binding.system.upper() if binding else "an unknown binding",
            "gl_renderer": gl.renderer(),
            "gl_version": gl.version(),
            "backend": bridge.backend,
            "reason": bridge.reason,
            "device": bridge.device.name,
        }


def _serve_parent() -> None:
    logging.disable()
    device = json.load(sys.stdin)
    with answer_stream() as answer:
        try:
            with driver_errors():
                finding = _test_window(device)
        except ViewerError as error:
            finding = {"error": str(error)}
        answer.write(json.dumps(finding).encode())
