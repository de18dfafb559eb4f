"""Netpbm's PBM, PGM, PPM and PAM, and PFM, by netpbmfile."""

from __future__ import annotations

import io
import re

from netpbmfile import NetpbmFile

from viewer.media.formats.decoder import CutOffError, Decoded, Decoder, UnsupportedError
from viewer.media.samples import to_full_scale
from viewer.picture.colour import LINEAR
from viewer.picture.metadata import Metadata

_COMMENT = rb"#[^\r\n]*+"
_WORD = rb"(?:(?:\s|%b)++[^\s#]++)" % _COMMENT
_HEADER = rb"(?s)P7.*?\nENDHDR[^\n]*\n|(?:P[14]%b{2}|P[2356Ff]%b{3})(?:%b)?\s" % (_WORD, _WORD, _COMMENT)


class Pnm(Decoder):
    def read_header(self) -> None:
        if not (header := re.match(_HEADER, data := self.contents())):
            raise CutOffError
        # netpbmfile allows comments and spaces only where most writers put them.
        tidy = b"\n".join(re.sub(_COMMENT, b"", header[0]).split()) + b"\n"
        self._netpbm = netpbm = NetpbmFile(io.BytesIO(tidy + data[header.end() :]))
        self.check_size(netpbm.width, netpbm.height)
        if netpbm.tupltype.startswith("CMYK") or not 1 <= netpbm.depth <= 4:
            raise UnsupportedError("channels that are not grey or RGB")

    def read(self, index: int) -> Decoded:
        netpbm = self._netpbm
        samples = netpbm.asarray().reshape(-1, netpbm.height, netpbm.width, netpbm.depth)[0]
        if samples.dtype.kind == "f":
            return Decoded(samples, orientation=4, colour_space=LINEAR)  # PFM's rows run upwards.
        if samples.dtype.kind == "b":
            return Decoded(~samples, metadata=Metadata(is_bilevel=True))  # In PBM, 1 is ink.
        if not 1 <= netpbm.maxval <= 65535:
            raise ValueError(f"its largest value is {netpbm.maxval}, not 1 to 65535")
        if netpbm.magicnumber in ("P2", "P3") and samples.max() > netpbm.maxval:
            raise ValueError(f"it has a value over its stated largest, {netpbm.maxval}")
        return Decoded(to_full_scale(samples, netpbm.maxval))
