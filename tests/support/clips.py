"""Small videos, made and read by PyAV alone."""

from fractions import Fraction

import numpy as np

X264 = {"x264-params": "keyint=12:min-keyint=12:scenecut=0:bframes=3:b-adapt=0", "crf": "12"}
_FINELY_TIMED = (".mp4", ".mov", ".mkv", ".webm")


def picture(index, width=64, height=48):
    """Moves and brightens, so that no two are alike."""
    y, x = np.mgrid[:height, :width]
    return np.dstack([(x * 4 + index * 5) % 256, y * 5, np.full_like(x, index * 6 % 256)]).astype(np.uint8)


def write_video(
    path,
    count=40,
    *,
    codec="libx264",
    options=X264,
    pix_fmt="yuv420p",
    times_ms=None,
    audio=None,
    prepare=None,
    container_options=None,
):
    """At 25 frames a second unless there are `times_ms`. `prepare` may set tags on the stream."""
    import av

    with av.open(f"file:{path}", "w", container_options=container_options or {}) as output:
        video = output.add_stream(codec, 25, dict(options))
        encoder = video.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = 64, 48, pix_fmt
        # MPEG-2, MXF and AVI take their rate from the tick.
        encoder.time_base = Fraction(1, 1000 if path.suffix in _FINELY_TIMED else 25)
        if prepare:
            prepare(video)
        sound = audio and output.add_stream(audio, 48000, layout="mono")
        for index in range(count):
            frame = av.VideoFrame.from_ndarray(picture(index), "rgb24").reformat(format=pix_fmt)
            frame.pts, frame.time_base = times_ms[index] if times_ms else index * 40, Fraction(1, 1000)
            frame.pict_type = 0
            output.mux(video.encode(frame))
            if sound:
                tone = np.sin(np.arange(index * 1920, (index + 1) * 1920) / 9, dtype=np.float32)[None] / 2
                chunk = av.AudioFrame.from_ndarray(tone, "flt", "mono")
                chunk.sample_rate, chunk.pts = 48000, index * 1920
                output.mux(sound.encode(chunk))
        output.mux(video.encode(None) + (sound.encode(None) if sound else []))
    return path


def decoded(path):
    import av

    with av.open(f"file:{path}") as container:
        return list(container.decode(video=0))


def luma(frame):
    return frame.to_ndarray()[: frame.height]


def audio_packets(path):
    import av

    with av.open(f"file:{path}") as container:
        tracks = container.streams.audio
        return (
            [(float(p.pts * p.time_base), bytes(p)) for p in container.demux(tracks) if p.size]
            if tracks
            else []
        )


def y4m_bytes(count, header="W4 H2 F25:1 C420", frame_line=b"FRAME\n", frame_bytes=12):
    """Frame `i` is filled with `i`."""
    frames = (frame_line + bytes([index % 256]) * frame_bytes for index in range(count))
    return f"YUV4MPEG2 {header}\n".encode("latin-1") + b"".join(frames)
