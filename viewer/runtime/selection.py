"""Chooses the device to work on, passing over a CPU driver that fails its self-test."""

from __future__ import annotations

import os

from viewer.base import notices, remedies
from viewer.base.errors import DeviceError, UsageError
from viewer.runtime import self_test
from viewer.runtime.drivers.opencl import all_devices, cl, describe, is_embedded, is_gpu, is_integrated


def wanted_device(option: int | str | None) -> int | str | None:
    """The `--device` option, or else the environment's."""
    return os.environ.get("CLVIEW_DEVICE") or None if option is None else option


def choose_device(wanted: int | str | None = None) -> cl.Device:
    """The first of the `candidates` that works."""
    refusals: list[str] = []
    for device in candidates(wanted):
        try:
            prepare(device)
        except DeviceError as error:
            refusals.append(str(error))
            continue
        for refusal in refusals:
            notices.warn(f"{refusal.partition(';')[0]}, so {describe(device)} is used", topic=refusal)
        return device
    raise DeviceError(refusals[0])


def candidates(wanted: int | str | None) -> list[cl.Device]:
    """The device with that index or that part of a name; else GPUs, the system's CPU drivers, and ours."""
    devices = all_devices()
    if not devices:
        raise DeviceError(f"no OpenCL driver was found; {remedies.opencl_driver()}")
    if (wanted := wanted_device(wanted)) is None:
        return sorted(devices, key=_rank)
    text = str(wanted).strip().lower()
    by_index = text.isdecimal() and len(text) < 3
    for index, device in enumerate(devices):
        if text == str(index) if by_index else text in f"{describe(device)} {device.platform.name}".lower():
            return [device]
    listed = "; ".join(f"{index}: {describe(device)}" for index, device in enumerate(devices))
    raise UsageError(f"no device matches {wanted!r}; there are {listed}")


def prepare(device: cl.Device) -> None:
    """Make a device fit for use, even one that a program found by itself, or raise `DeviceError`."""
    # Only a CPU's compiler has to guess which instructions its device has. Listing the devices corrects it.
    if not is_gpu(device):
        all_devices()
        prove(device)


def prove(device: cl.Device, *, again: bool = False) -> None:
    """Raises `DeviceError`, with the remedy, unless the device has passed its self-test."""
    if fault := self_test.fault(device, again=again):
        remedy = "update it" if is_gpu(device) else f"for another driver, {remedies.opencl_driver()}"
        raise DeviceError(
            f"{describe(device)} {fault} in a test of the driver; {remedy}. 'clview doctor' tests it again"
        )


def _rank(device: cl.Device) -> tuple[bool, bool, bool]:
    return not is_gpu(device), is_embedded(device), is_integrated(device)
