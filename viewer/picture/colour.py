"""What a picture's values mean as light. A ColourSpace travels from decoder to screen or encoder."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from viewer.base import notices
from viewer.picture import icc as profiles
from viewer.picture.pixels import PixelFormat
from viewer.picture.primaries import ADOBE_RGB, P3, PRIMARIES_BY_CODE, REC709, REC2020, Primaries
from viewer.picture.transfer_curve import (
    CAMERA_CURVE,
    CURVES_BY_CODE,
    HLG,
    PQ,
    PQ_PEAK_NITS,
    SRGB_CURVE,
    STRAIGHT,
    WHITE_NITS,
    TransferCurve,
)

_UNSPECIFIED_CODES = (0, 2, 3)
# Most HDR10 is mastered at this peak, and HLG's reference display has it too.
_USUAL_PEAK_NITS = 1000.0


@dataclass(frozen=True)
class ColourSpace:
    """The default is sRGB, which is what an untagged picture is taken to be.

    Each constructor takes an `origin`, and gives a warning and an untagged space for a tag that is unusable.
    """

    transfer: TransferCurve = SRGB_CURVE
    icc: bytes | None = field(default=None, repr=False)
    """A grey or RGB profile. It overrules `primaries` and `transfer`, except that a straight `transfer` says
    that the values are past the profile's curves, and that PQ and HLG overrule the profile."""
    primaries: Primaries = REC709
    peak_nits: float | None = None
    """The brightest that an HDR picture gets, if its file says. Linear light with a peak is HDR."""
    origin: str = field(default="", compare=False)
    """Where the space came from, to follow "from": "the PNG's cICP chunk". Empty for an untagged picture."""
    codes: tuple[int, int] | None = field(default=None, compare=False)
    """The CICP codes that the space was made from. Several codes may mean the same."""

    @classmethod
    def from_icc(cls, icc: bytes, origin: str = "its ICC profile") -> ColourSpace:
        """An HDR profile holds CICP codes, and its tables are only a stand-in for SDR screens."""
        if (codes := profiles.cicp(icc)) and CURVES_BY_CODE.get(codes[1]) in (PQ, HLG):
            return replace(cls.from_cicp(*codes, origin=origin), icc=icc)
        return cls(STRAIGHT if profiles.is_linear(icc) else SRGB_CURVE, icc, origin=origin)

    @classmethod
    def from_cicp(
        cls, primaries: int, transfer: int, origin: str = "its CICP tags", peak_nits: float | None = None
    ) -> ColourSpace:
        """From ITU-T H.273 codes. `peak_nits` is MaxCLL, or else the mastering display's peak."""
        codes = int(primaries), int(transfer)
        for code, known, kind in zip(codes, _BY_CODE, ("primaries", "transfer curve"), strict=True):
            if code not in known and code not in _UNSPECIFIED_CODES:
                message = f"CICP code {code} for the {kind} is not supported, so colours may be wrong"
                notices.warn(message, topic=message)
        curve = CURVES_BY_CODE.get(codes[1], SRGB_CURVE)
        gamut = PRIMARIES_BY_CODE.get(codes[0], REC2020 if curve in (PQ, HLG) else REC709)
        is_tagged = codes[0] in PRIMARIES_BY_CODE or codes[1] in CURVES_BY_CODE
        peak_nits = min(peak_nits, PQ_PEAK_NITS) if curve == PQ and peak_nits and peak_nits > 0 else None
        return cls(curve, None, gamut, peak_nits, origin if is_tagged else "", codes)

    @classmethod
    def from_chromaticities(
        cls,
        xy: Sequence[float] | None,
        origin: str,
        *,
        gamma: float | None = None,
        transfer: int | None = None,
        peak_nits: float | None = None,
    ) -> ColourSpace:
        """`xy` is x and y of red, green, blue and white; None is Rec. 709.

        The curve is `light = value ** gamma`, or a CICP `transfer` code, or else sRGB's.
        """
        points = REC709 if xy is None else [(float(xy[i]), float(xy[i + 1])) for i in range(0, 8, 2)]
        primaries = Primaries(*points).standardised()
        if not primaries.is_usable:
            notices.warn(f"the chromaticities in {origin} are impossible, so Rec. 709's are used")
            primaries = REC709
        space = cls() if transfer is None else cls.from_cicp(2, transfer, peak_nits=peak_nits)
        if gamma is not None and not 0.1 <= gamma <= 10:
            notices.warn(f"the gamma in {origin} is impossible, so the sRGB curve is used")
        # PNG's specification tells encoders to write gamma 2.2 for sRGB.
        elif gamma is not None and not (primaries == REC709 and abs(gamma - 2.2) < 0.005):
            space = cls(TransferCurve.power(gamma))
        return replace(space, primaries=primaries, origin=origin, codes=None)

    @property
    def is_linear(self) -> bool:
        """The values are proportional to light."""
        return self.transfer == STRAIGHT

    @property
    def is_hdr(self) -> bool:
        """The picture holds light above white that is meant to be seen, and so needs tone mapping."""
        return self.transfer in (PQ, HLG) or self.peak_nits is not None

    @property
    def is_tagged(self) -> bool:
        """A file or the user has named the space. Otherwise the space is a guess."""
        return bool(self.origin or self.icc)

    @property
    def profile(self) -> bytes | None:
        """The ICC profile, if it is what defines the colours."""
        return None if self.transfer in (PQ, HLG) else self.icc

    @property
    def headroom(self) -> float:
        """The peak of an HDR picture as a multiple of SDR white; 1 for any other picture."""
        return max((self.peak_nits or _USUAL_PEAK_NITS) / WHITE_NITS, 1.0) if self.is_hdr else 1.0

    @property
    def cicp(self) -> tuple[int, int] | None:
        """The H.273 codes for primaries and transfer, for a writer. None if no codes name the space."""
        if self.profile:
            return None
        found: list[int] = []
        for value, known, given in zip(
            (self.primaries, self.transfer), _BY_CODE, self.codes or (2, 2), strict=True
        ):
            found += [code for code in (given, *known) if known.get(code) == value][:1]
        return (found[0], found[1]) if len(found) == 2 else None

    @property
    def gamma(self) -> float | None:
        """For a writer: the power that takes values to light, if the curve is only that."""
        is_power = not self.profile and self.transfer == TransferCurve.power(self.transfer.gamma)
        return self.transfer.gamma if is_power else None

    @property
    def chromaticities(self) -> tuple[float, ...] | None:
        """For a writer: x and y of red, green, blue and white. None where a profile defines the colours."""
        return None if self.profile else tuple(v for point in self.primaries for v in point)

    def as_icc(self, pixel: PixelFormat) -> bytes | None:
        """For a writer: the picture's own profile, or one made for pixels of this format.

        None for PQ and HLG, which need `cicp`. A picture whose space `== SRGB` needs no profile at all.
        """
        if self.icc or self.transfer in (PQ, HLG):
            return self.icc
        return profiles.make_profile(self.name, self.primaries, self.transfer, is_grey=pixel.is_grey)

    def linearised(self) -> ColourSpace:
        """The space of the same picture after its values are decoded to linear light."""
        peak_nits = self.peak_nits or (_USUAL_PEAK_NITS if self.is_hdr else None)
        return replace(self, transfer=STRAIGHT, icc=self.profile, peak_nits=peak_nits)

    def as_pq(self) -> ColourSpace:
        """The space in which integers hold an HDR picture."""
        return ColourSpace(PQ, None, REC2020, self.peak_nits, self.origin)

    def tagged(self, origin: str) -> ColourSpace:
        return replace(self, origin=origin)

    @property
    def name(self) -> str:
        if self.profile:
            return profiles.description(self.profile)
        return _NAMES.get(self) or f"{self.primaries.name}, {self.transfer.name}"

    def describe(self) -> str:
        """The space and where it came from, for the information panel."""
        name = self.name
        if self.is_hdr:
            is_known = self.peak_nits or self.transfer == HLG
            peak_nits = self.peak_nits or _USUAL_PEAK_NITS
            name += f", HDR to {peak_nits:.0f} nits{'' if is_known else ' (assumed)'}"
        if self.is_tagged:
            return f"{name}, from {self.origin or 'its ICC profile'}"
        if self.is_linear:
            return f"{name}, assumed: floats in this kind of file usually are"
        return f"{name}, assumed: nothing says otherwise"


_BY_CODE: tuple[Mapping[int, object], ...] = PRIMARIES_BY_CODE, CURVES_BY_CODE

SRGB = ColourSpace()
LINEAR = ColourSpace(STRAIGHT)
NAMED_SPACES = {
    "srgb": SRGB,
    "display-p3": ColourSpace(primaries=P3),
    "adobe-rgb": ColourSpace(TransferCurve.power(563 / 256), primaries=ADOBE_RGB),
    "rec2020": ColourSpace(CAMERA_CURVE, primaries=REC2020),
    "linear": LINEAR,
}
"""By the names that `--colour-space` takes."""
_NAMES = dict(
    zip(NAMED_SPACES.values(), ("sRGB", "Display P3", "Adobe RGB", "Rec. 2020", "linear sRGB"), strict=True)
)
