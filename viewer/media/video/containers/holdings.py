"""Lists what a container holds beside its video: tracks, chapters and tags."""

from __future__ import annotations

import re
from collections.abc import Iterable

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from viewer.base.errors import printable
from viewer.media.losses import Holding
from viewer.media.write_options import Strip

# Tags about the muxer and the old encoding, which a new file must not inherit.
_TECHNICAL = re.compile(
    r"major_brand|minor_version|compatible_brands|encoder|vendor_id|alpha_mode|duration|bps(-\w+)?|xmp"
    r"|number_of_\w+(-\w+)?|_statistics_.*|variant_bitrate|.*_(umid|uid|ul)|uid|(product|toolkit)_\w+|software"
    r"|company_name|application_platform|file_package_name|canseektoend|has\w+|last(keyframe)?(timestamp|location)",
    re.IGNORECASE,
)
_ISO_6709 = re.compile(r"[+-]\d{2}\.\d+[+-]\d{3}\.\d+")
# A GPS receiver's own sentences, or a latitude and a longitude with their hemispheres, as dashcams write.
_POSITION = re.compile(
    r"G[A-Z](RMC|GGA|GLL),"
    r"|\b[NS][: ]?\d+\.\d{3,}\W+[EW][: ]?\d"
    r"|\d\.\d{3,}\W{0,2}[NS]\W+\d+\.\d+\W{0,2}[EW]"
)
_DEGREES = re.compile(r"\d\.\d{3}|\d°")
_PLACE_WORD = re.compile(
    r"location|gps|xyz|latitude|longitude|longtitude|altitude|coordinates|\blat\b", re.IGNORECASE
)
_SIDE_DATA = {
    "A53_CC": Holding("captions", "the closed captions", is_content=True),
    "DOVI_RPU_BUFFER": Holding("dolby vision", "the Dolby Vision data"),
    "DYNAMIC_HDR_PLUS": Holding("hdr10+", "the HDR10+ data"),
    "SPHERICAL": Holding("spherical", "the 360° projection"),
    "STEREO3D": Holding("stereo", "the stereo layout"),
}
_NOUNS = {"audio": "audio", "subtitle": "subtitles", "video": "video", "attachment": "attachment"}


def holdings_of(
    container: InputContainer, video: av.VideoStream, side_data: Iterable[str]
) -> tuple[Holding, ...]:
    found = [track_holding(track) for track in other_tracks(container, video)]
    if count := len(container.chapters()):
        found.append(Holding("chapters", f"{count} chapter{'s' * (count > 1)}"))
    if tags := own_tags(container.metadata):
        found.append(tags_holding(list(tags)))
    if "xmp" in container.metadata:
        found.append(Holding("video xmp", "the XMP data"))
    return (*found, *(_SIDE_DATA[kind] for kind in side_data if kind in _SIDE_DATA))


def other_tracks(container: InputContainer, video: Stream | None) -> list[Stream]:
    """Every track but `video`, and but those in which MP4 keeps chapters and timecode."""

    def is_restated(track: Stream) -> bool:
        # FFmpeg itself discards a track that it has read as chapters.
        return track.type == "data" and (
            track.discard == av.stream.Discard.all or "timecode" in track.metadata
        )

    return [track for track in container.streams if track is not video and not is_restated(track)]


def track_holding(track: Stream, remedy: str = "") -> Holding:
    if track.disposition & Disposition.attached_pic:
        return Holding(f"track {track.index}", "the cover picture", remedy=remedy)
    codec = track.codec_context.codec.canonical_name if track.codec_context else None
    words = [track.language if track.language != "und" else None, codec, _NOUNS.get(track.type, "data")]
    label = f"track {track.index + 1} ({' '.join(filter(None, words))})"
    return Holding(f"track {track.index}", label, True, remedy)


def tags_holding(keys: list[str], remedy: str = "") -> Holding:
    names = ", ".join(key[:40] for key in keys[:4]) + ("..." if keys[4:] else "")
    return Holding("tags", printable(f"the tag{'s' * (len(keys) > 1)} {names}"), remedy=remedy)


def own_tags(tags: dict[str, str], strip: Strip | None = None) -> dict[str, str]:
    """The tags that describe the content. `--strip all` leaves only a track's language."""
    kept = {key: value for key, value in tags.items() if not _TECHNICAL.fullmatch(key)}
    if strip == "all":
        return {
            key: value for key, value in kept.items() if key.lower() in ("language", "filename", "mimetype")
        }
    is_place = {key: _PLACE_WORD.search(key) or gives_a_place(value) for key, value in kept.items()}
    return {key: value for key, value in kept.items() if not (strip and is_place[key])}


def gives_a_place(text: str) -> bool:
    """Whether a tag's value or a subtitle holds coordinates, as drones' subtitles do."""
    is_labelled = _PLACE_WORD.search(text) and _DEGREES.search(text)
    return bool(is_labelled or _ISO_6709.search(text) or _POSITION.search(text))
