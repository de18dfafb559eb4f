"""Cameras' raw files, by LibRaw: the embedded preview at once, or the sensor's data developed to 16 bits."""

from __future__ import annotations

import contextlib
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from viewer.media.formats.decoder import CutOffError, Decoded, Decoder, UnsupportedError
from viewer.media.formats.jpeg import Header, Jpeg
from viewer.media.formats.tiff_tags import IPTC, XMP
from viewer.media.libraries import required
from viewer.media.losses import Holding
from viewer.media.metadata import exif
from viewer.media.metadata.directories import TagLayout
from viewer.picture.colour import SRGB
from viewer.picture.metadata import Metadata

_ORIENTATION_FROM_FLIP = 1, 2, 4, 3, 5, 8, 6, 7
_SRGB_POWER_AND_SLOPE = 2.4, 12.92
_HEAD_BYTES = 1 << 18


class CameraRaw(Decoder):
    extras = (Holding("raw", "the sensor's raw data", is_content=True),)

    def read_header(self) -> None:
        with self._opened() as raw:
            self.check_size(raw.sizes.raw_width, raw.sizes.raw_height)

    def read(self, index: int) -> Decoded:
        with self._opened() as raw:
            metadata = self._metadata(raw)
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
        return decoded._replace(orientation=orientation, metadata=replace(decoded.metadata, jpeg_data=None))

    def _metadata(self, raw: Any) -> Metadata:
        """From the file's own tags if it is laid out as a TIFF or a CR3, and otherwise from its preview."""
        self.file.seek(0)
        head = self.file.read(_HEAD_BYTES)
        if head[4:12] == b"ftypcrx ":
            parts = {found[1]: head[found.end() :] for found in re.finditer(rb"CMT([124])(?=II\*)", head)}
            return Metadata(exif.from_parts(parts.get(b"1"), parts.get(b"2"), parts.get(b"4")))
        if re.match(rb"II\*\0|MM\0\*|IIR[OS]|MMOR", head):
            layout, offset = TagLayout.of(self.file)
            blocks = {
                tag: field.words.tobytes() for tag, field in layout.fields(self.file, offset, {XMP, IPTC})
            }
            return Metadata(exif.from_tiff(self.file, offset), blocks.get(XMP), blocks.get(IPTC))
        if isinstance(data := _embedded(raw), bytes):
            with contextlib.suppress(CutOffError, ValueError):
                return Header.at(data, 0).metadata
        return Metadata()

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
        except rawpy.LibRawError as error:  # Its message is bytes.
            cause = error.args[0] if error.args else ""
            raise ValueError(cause.decode() if isinstance(cause, bytes) else cause) from None


def _embedded(raw: Any) -> Any:
    """The preview as a JPEG's bytes or as an array, or None."""
    try:
        return raw.extract_thumb().data
    except required("rawpy").LibRawNonFatalError:
        return None
