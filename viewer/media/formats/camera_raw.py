"""Cameras' raw files, by LibRaw: the embedded preview at once, or the sensor's data developed to 16 bits."""

from __future__ import annotations

import contextlib
import io
from collections.abc import Iterator
from typing import Any

from viewer.media.formats.decoder import CutOffError, Decoded, Decoder, UnsupportedError
from viewer.media.formats.jpeg import Jpeg
from viewer.media.formats.pillow import open_image
from viewer.media.libraries import pillow_limited, required
from viewer.media.losses import Holding
from viewer.media.metadata import exif
from viewer.media.metadata.directories import TagLayout
from viewer.picture.colour import SRGB
from viewer.picture.metadata import Metadata

_ORIENTATION_FROM_FLIP = 1, 2, 4, 3, 5, 8, 6, 7
_SRGB_POWER_AND_SLOPE = 2.4, 12.92


class CameraRaw(Decoder):
    extras = (Holding("raw", "the sensor's raw data", is_content=True),)

    def read_header(self) -> None:
        with self._opened() as raw:
            self.check_size(raw.sizes.raw_width, raw.sizes.raw_height)

    def read(self, index: int) -> Decoded:
        with self._opened() as raw:
            metadata = Metadata(exif=self._exif(raw))
            # Automatic brightening would clip a hundredth of every picture.
            pixels = raw.postprocess(
                use_camera_wb=True, no_auto_bright=True, output_bps=16, gamma=_SRGB_POWER_AND_SLOPE
            )
        space = SRGB.tagged("the camera's colour matrix, converted")
        return Decoded(pixels, metadata=metadata, orientation=1, colour_space=space)

    def preview(self) -> Decoded | None:
        with self._opened() as raw:
            orientation, data = _ORIENTATION_FROM_FLIP[raw.sizes.flip & 7], _embedded(raw)
        if data is None:
            return None
        decoded = Jpeg(io.BytesIO(data), self.name).read(0) if isinstance(data, bytes) else Decoded(data)
        return decoded._replace(orientation=orientation)

    def _exif(self, raw: Any) -> bytes | None:
        """From the file's own tags where it is a TIFF, and otherwise from its preview."""
        self.file.seek(0)
        if self.file.read(4) in (b"II*\0", b"MM\0*"):
            return exif.from_tiff(self.file, TagLayout.of(self.file)[1])
        if not isinstance(data := _embedded(raw), bytes):
            return None
        with contextlib.suppress(SyntaxError, OSError), pillow_limited(self.name):
            found: bytes | None = open_image("Jpeg", io.BytesIO(data)).info.get("exif")
            return found
        return None

    @contextlib.contextmanager
    def _opened(self) -> Iterator[Any]:
        rawpy = required("rawpy")
        self.file.seek(0)
        try:
            with rawpy.imread(self.file) as raw:
                yield raw
        except rawpy.LibRawFileUnsupportedError as error:
            raise UnsupportedError("raw data that LibRaw does not know, or damaged raw data") from error
        except rawpy.LibRawIOError as error:
            raise CutOffError from error


def _embedded(raw: Any) -> Any:
    """The preview as a JPEG's bytes or as an array, or None."""
    try:
        return raw.extract_thumb().data
    except required("rawpy").LibRawNonFatalError:
        return None
