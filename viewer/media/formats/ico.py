"""Windows icons, by Pillow. Each size is a frame, and the largest and deepest comes first."""

from __future__ import annotations

from viewer.media.formats.decoder import CutOffError, Decoded, Decoder
from viewer.media.formats.pillow import pixels_of, plain_mode
from viewer.media.libraries import pillow_limited, required


class Ico(Decoder):
    def read_header(self) -> None:
        self._icon = required("PIL.IcoImagePlugin").IcoFile(self.file)
        self._icon.entry.sort(key=lambda entry: (-entry.square, -entry.bpp))
        self.frame_count = len(self._icon.entry)

    def read(self, index: int) -> Decoded:
        entry = self._icon.entry[index]
        if entry.offset + entry.size > self.file_bytes:
            raise CutOffError
        with pillow_limited(self.name):
            image = self._icon.frame(index)
            self.check_size(*image.size)
            mode = plain_mode(image.mode, has_transparency=image.has_transparency_data)
            return Decoded(pixels_of(image, mode), image.info.get("icc_profile"))
