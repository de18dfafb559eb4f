"""Calling other people's codecs: importing them late, and keeping their noise from our users."""

from __future__ import annotations

import importlib
import io
import logging
import os
import re
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, redirect_stdout, suppress
from typing import Any

from viewer.base.limits import INPUT_PIXELS

_CODECS = r"(PIL|astropy|imagecodecs|imageio|pillow_heif|pydicom|rawpy|tifffile|viewer\.media)(\.|$)"
_STANDARD_ERROR = 2
_PRINTED_COMPLAINT = rb"(<python_buffer>: |Corrupt JPEG|DCT coefficient|Inconsistent progr|Invalid SOS).*\n?"


class MissingLibraryError(Exception):
    """The end of a message: which library is needed, and how to get it."""


def required(module: str) -> Any:
    """Import a codec when a file first needs it, which keeps start-up fast."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = module.partition(".")[0].replace("_", "-").replace("PIL", "pillow")
        raise MissingLibraryError(f"needs {package}, which is missing; run: pip install {package}") from error


class _SharedSetting:
    """A change to the whole process, made by the first thread to enter and undone by the last to leave."""

    def __init__(self, change: Callable[[], AbstractContextManager[None]]) -> None:
        self._change = change
        self._undo = ExitStack()
        self._lock = threading.Lock()
        self._users = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._undo.enter_context(self._change())
            self._users += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._undo.close()


@_SharedSetting
@contextmanager
def quiet_codecs() -> Iterator[None]:
    """Drop the codecs' warnings and log records: what matters reaches us as an exception."""

    def drop(record: logging.LogRecord) -> bool:
        return False

    with ExitStack() as undo:
        for name in ("imagecodecs", "imageio", "pydicom", "tifffile", "PIL.TiffImagePlugin"):
            logging.getLogger(name).addFilter(drop)
            undo.callback(logging.getLogger(name).removeFilter, drop)
        # `catch_warnings` would also undo whatever other threads do to the filters meanwhile.
        filters: Any = warnings.filters
        # Deprecations are about our calls and not the file, so they stay for the tests to see.
        for category in (UserWarning, RuntimeWarning):
            warnings.filterwarnings("ignore", category=category, module=_CODECS)
            undo.enter_context(suppress(ValueError))
            undo.callback(filters.remove, filters[0])
        yield


@_SharedSetting
@contextmanager
def _pillow_limit() -> Iterator[None]:
    image = required("PIL.Image")
    before = image.MAX_IMAGE_PIXELS
    image.MAX_IMAGE_PIXELS = (INPUT_PIXELS.value + 1) // 2  # Pillow refuses at twice its setting.
    try:
        yield
    finally:
        image.MAX_IMAGE_PIXELS = before


@contextmanager
def pillow_limited(name: str) -> Iterator[None]:
    """Put clview's limit on pixels in place of Pillow's, so that it also stops a GIF whose frames grow."""
    try:
        with _pillow_limit:
            yield
    except Exception as error:
        cause = error.__cause__ or error  # imageio wraps Pillow's errors.
        if isinstance(cause, required("PIL.Image").DecompressionBombError):
            INPUT_PIXELS.check(int(re.findall(r"\d+", str(cause))[0]), name)
        raise


@_SharedSetting
@contextmanager
def quiet_printing() -> Iterator[None]:
    """OpenEXR and jpeglib print their complaints. Hold all output back, then pass on the rest."""
    import tempfile

    def pass_on_printed() -> None:
        if rest := re.sub(r"Warning: Exception raised reading.*\n?", "", printed.getvalue()):
            print(rest, end="")

    def pass_on_errors() -> None:
        os.dup2(original.fileno(), _STANDARD_ERROR)
        held.seek(0)
        with suppress(OSError):
            original.write(re.sub(_PRINTED_COMPLAINT, b"", held.read()))

    with ExitStack() as undo:
        undo.callback(pass_on_printed)
        printed = undo.enter_context(redirect_stdout(io.StringIO()))
        with suppress(OSError):  # With no temporary folder or no standard error, bear the noise.
            original = undo.enter_context(os.fdopen(os.dup(_STANDARD_ERROR), "wb", buffering=0))
            held = undo.enter_context(tempfile.TemporaryFile())
            undo.callback(pass_on_errors)
            os.dup2(held.fileno(), _STANDARD_ERROR)
        yield
