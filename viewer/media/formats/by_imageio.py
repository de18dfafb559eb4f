"""Older formats that imageio reads rightly, through its Pillow plugin.

Only formats with a row in FORMATS come here, as bytes. Left to choose, imageio would also try plugins that
download libraries or start programs.
"""

from __future__ import annotations

from viewer.media.formats.decoder import Decoded, Decoder, UnsupportedError
from viewer.media.formats.pillow import plain_mode
from viewer.media.libraries import pillow_limited, required


class ByImageio(Decoder):
    def read_header(self) -> None:
        """Each of these formats gives one picture."""

    def read(self, index: int) -> Decoded:
        imopen = required("imageio.v3").imopen
        with pillow_limited(self.name), imopen(self.contents(), "r", plugin="pillow") as image:
            tags = image.metadata(index=0, exclude_applied=False)
            self.check_size(*tags["shape"])
            mode = plain_mode(tags["mode"], has_transparency="transparency" in tags)
            return Decoded(image.read(index=0, mode=mode))


class Sgi(ByImageio):
    def read_header(self) -> None:
        if self.file.read(4)[3] == 2:  # Pillow would drop the low byte.
            raise UnsupportedError("16-bit samples")
