"""What an export keeps of a clip beside its pixels, and what it says of the rest."""

from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from tests.support.clips import audio_packets, decoded, luma, picture, write_video, y4m_bytes
from tests.support.pictures import RGB8
from viewer.base.errors import FileError
from viewer.editing.edit import Edit
from viewer.engine.conversion import Converter
from viewer.engine.frames import frame_source
from viewer.media.opening import open_input
from viewer.media.read_options import ReadOptions
from viewer.media.video.containers.holdings import gives_a_place
from viewer.media.write_options import WriteOptions
from viewer.picture.colour import NAMED_SPACES
from viewer.pipeline.download import to_array

MS = Fraction(1, 1000)
PLACE = "+48.8577+002.2950/"
SUBTITLES = [(200, 500, "Your location?"), (1000, 900, "GPS(2.295, 48.8577)")]


@pytest.fixture
def export(device, tmp_path, caplog):
    caplog.set_level("WARNING", "viewer")

    def run(source, name, frames=None, frame=None, deinterlace=None, writing=None, **edit):
        reading, writing = (
            ReadOptions(frames=frames, frame=frame, deinterlace=deinterlace),
            WriteOptions(True, **writing or {}),
        )
        Converter(lambda: device, Edit(**edit), reading, writing).convert(
            source, tmp_path / name, lambda *_: None
        )
        return tmp_path / name

    return run


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    """Two seconds, with English and French sound, subtitles, two chapters, tags and a cover."""
    folder = tmp_path_factory.mktemp("film")
    Image.fromarray(picture(0)).save(folder / "cover.png")
    with (
        av.open(write_video(folder / "plain.mkv", 50, audio="aac")) as plain,
        av.open(folder / "film.mkv", "w") as output,
    ):
        output.metadata.update(title="Été", location=PLACE)
        video = output.add_stream_from_template(plain.streams.video[0])
        sounds = [output.add_stream_from_template(plain.streams.audio[0]) for _ in range(2)]
        words = output.add_mux_stream("subrip")
        for track, language in zip((*sounds, words), ("eng", "fra", "fra"), strict=True):
            track.metadata["language"] = language
        sounds[1].disposition = av.stream.Disposition.default
        output.add_attachment("cover.png", "image/png", (folder / "cover.png").read_bytes())
        output.set_chapters(
            [
                {
                    "id": n,
                    "start": 1000 * n - 1000,
                    "end": 1000 * n,
                    "time_base": MS,
                    "metadata": {"title": f"Part {n}"},
                }
                for n in (1, 2)
            ]
        )
        for start, duration, text in SUBTITLES:
            packet = av.Packet(text.encode())
            packet.pts, packet.dts, packet.duration, packet.time_base, packet.stream = (
                start,
                start,
                duration,
                MS,
                words,
            )
            output.mux(packet)
        for packet in [each for each in plain.demux() if each.size]:
            for track in sounds if packet.stream.type == "audio" else [video]:
                packet.stream = track
                output.mux(packet)
    return folder / "film.mkv"


def contents(path):
    """Times are in milliseconds from the first frame."""
    zero_s = decoded(path)[0].time
    with av.open(path) as file:
        packets = (
            [(p, p.decode()) for p in file.demux(subtitles=0) if p.size] if file.streams.subtitles else []
        )
        return {
            "sound": [(each.language, bool(each.disposition & 1)) for each in file.streams.audio],
            "subtitles": [
                (
                    round(1000 * (p.pts * p.time_base - zero_s)),
                    round(1000 * p.duration * p.time_base),
                    text[0].dialogue.decode(),
                )
                for p, text in packets
                if text
            ],
            "chapters": [
                (round(1000 * (c["end"] * c["time_base"] - zero_s)), c["metadata"]["title"])
                for c in file.chapters()
            ],
            "tags": {
                key.lower(): v for key, v in file.metadata.items() if key.lower() in ("title", "location")
            },
            "covers": len(file.streams.video) - 1,
        }


def test_everything_survives_a_trip_through_mp4(export, film, caplog):
    before = contents(film)
    assert (before["sound"], before["covers"], len(before["subtitles"])) == (
        [("eng", False), ("fra", True)],
        1,
        2,
    )
    there = export(film, "there.mp4", flip="h")
    back = contents(export(there, "back.mkv"))
    assert contents(there) == before
    # Matroska may start at the 21 ms of silence that the sound's encoder puts first.
    assert back.pop("chapters") == [
        (pytest.approx(end, abs=22), title) for end, title in before.pop("chapters")
    ]
    assert back == before
    assert not caplog.text


@pytest.mark.parametrize("name", ["still.png", "still.jpg", "still.y4m"])
def test_one_frame_of_a_film_names_the_tags_that_it_lacks_and_no_tracks(export, film, caplog, name):
    export(film, name, frame=3)
    (record,) = caplog.records
    assert record.message.lower().endswith(f"{name}: left out the tags title, location")


def test_one_frame_keeps_its_tags_in_a_container(export, film, caplog):
    assert contents(export(film, "still.mkv", frame=3))["tags"] == contents(film)["tags"]
    assert not caplog.text


@pytest.mark.parametrize("name", ["still.png", "still.y4m", "still.mkv"])
@pytest.mark.parametrize("frame", [None, 3])
def test_tags_that_the_user_strips_are_no_loss(export, film, caplog, name, frame):
    export(film, name, frame=frame, writing={"strip": "all"})
    assert "the tag" not in caplog.text


def test_what_a_container_cannot_hold_is_named_in_one_warning(export, film, caplog):
    assert contents(export(film, "out.webm"))["subtitles"][0][1:] == (500, "Your location?")
    (record,) = caplog.records
    assert (
        "left out track 2 (eng aac audio), track 3 (fra aac audio) and the cover picture;" in record.message
    )


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv"])
def test_frames_trims_every_track(export, film, name):
    output = export(film, name, frames="0.4s:1.2s", writing={"quality": 100})
    source, frames, after = decoded(film), decoded(output), contents(output)
    assert [luma(frame).tobytes() for frame in frames] == [luma(frame).tobytes() for frame in source[10:30]]
    shift = round(1000 * source[10].time)
    assert frames[0].time == 0
    assert after["subtitles"] == [
        (0, 700 - shift, "Your location?"),
        (1000 - shift, shift - 200, SUBTITLES[1][2]),
    ]
    assert after["chapters"] == [(1000 - shift, "Part 1"), (800, "Part 2")]
    before = {data: time_s for time_s, data in audio_packets(film)}
    heard = [(time_s, before[data]) for time_s, data in audio_packets(output) if time_s >= 0]
    assert [was - now for now, was in heard] == pytest.approx([shift / 1000] * len(heard), abs=0.002)
    assert (heard[0][0], heard[-1][0]) == pytest.approx((0.011, 0.789), abs=0.012)


@pytest.mark.parametrize(("strip", "tags"), [("gps", {"title": "Été"}), ("all", {})])
def test_strip_leaves_no_trace_of_the_place(export, film, strip, tags):
    source = export(film, "source.mp4")
    for name in ("out.mov", "out.mkv"):
        output = export(source, name, writing={"strip": strip})
        assert not any(trace in output.read_bytes() for trace in (b"48.8577", b"loci", b"xyz"))
        assert (contents(output)["tags"], contents(output)["subtitles"][0][2]) == (tags, "Your location?")


def test_the_source_is_not_replaced_by_less_than_it_holds(export, film, tmp_path):
    (source := tmp_path / "film.webm").write_bytes(film.read_bytes())
    with pytest.raises(FileError, match=r"replacing it would lose track 2 .* and track 3"):
        export(source, source.name)
    assert (source.read_bytes(), list(tmp_path.iterdir())) == (film.read_bytes(), [source])
    (cut := tmp_path / "cut.y4m").write_bytes(y4m_bytes(3)[:-1])
    with pytest.raises(FileError, match="replacing it would lose"):
        export(cut, cut.name)


def remuxed(source, path, retime):
    with av.open(source) as before, av.open(path, "w") as after:
        copies = [after.add_stream_from_template(track) for track in before.streams]
        for number, packet in enumerate([each for each in before.demux() if each.size]):
            retime(number, packet)
            packet.stream = copies[packet.stream_index]
            after.mux(packet)
    return path


@pytest.mark.parametrize("name", ["out.mkv", "out.mp4"])
def test_what_an_edit_list_cuts_stays_cut(export, tmp_path, name):
    def start_a_second_in(_, packet):
        packet.pts, packet.dts = (time - int(1 / packet.time_base) for time in (packet.pts, packet.dts))

    source = remuxed(
        write_video(tmp_path / "whole.mp4", 50, audio="aac"), tmp_path / "in.mp4", start_a_second_in
    )
    frames, sound = decoded(output := export(source, name)), audio_packets(output)
    assert (len(frames), frames[0].time) == (25, 0)
    assert (-0.1 if name == "out.mp4" else 0) <= sound[0][0] < 0.022
    assert 0.97 < sound[-1][0] < 1


def test_times_that_repeat_stop_nothing(export, tmp_path):
    last = {}

    def stutter(number, packet):
        if number % 7 == 6:
            packet.pts = packet.dts = last[packet.stream_index]
        last[packet.stream_index] = packet.pts

    tidy = write_video(tmp_path / "tidy.mkv", 30, audio="aac", options={"bf": "0"})
    output = export(remuxed(tidy, tmp_path / "in.mkv", stutter), "out.mp4", writing={"quality": 100})
    assert [luma(frame).tobytes() for frame in decoded(output)] == [
        luma(frame).tobytes() for frame in decoded(tidy)
    ]
    assert [data for _, data in audio_packets(output)] == [data for _, data in audio_packets(tidy)]
    assert decoded(output)[-1].time == pytest.approx(decoded(tidy)[-1].time, abs=0.045)


@pytest.mark.parametrize(
    ("name", "options", "first_field", "warning"),
    [
        ("out.y4m", {}, "top", ""),
        ("out.mp4", {"filters": ["invert"]}, "top", ""),
        ("out.mkv", {"flip": "v"}, "bottom", ""),
        ("out.y4m", {"crop": (0, 1, 16, 12)}, "bottom", ""),
        ("out.y4m", {"deinterlace": True, "rotate": 90}, None, ""),
        ("out.y4m", {"rotate": 90}, None, "mixed its two interlaced fields"),
        ("out.webm", {}, None, "left out the field order"),
    ],
)
def test_field_order_follows_the_edit(export, tmp_path, caplog, name, options, first_field, warning):
    (tmp_path / "in.y4m").write_bytes(y4m_bytes(3, "W16 H16 F25:1 It", frame_bytes=384))
    with open_input(output := export(tmp_path / "in.y4m", name, **options)) as opened:
        assert [frame.yuv.first_field for frame in opened.frames()] == [first_field] * 3
    assert name == "out.y4m" or decoded(output)[0].interlaced_frame == bool(first_field)
    assert warning in caplog.text
    assert bool(warning) == bool(caplog.text)


def test_alpha_is_kept_where_a_codec_has_it(export, device, tmp_path, caplog):
    rgba = np.full((32, 32, 4), (32, 192, 64, 255), np.uint8)
    rgba[:, 16:, 3] = 64
    Image.fromarray(rgba).save(path := tmp_path / "in.png")
    for name, edit in (
        ("a.webm", {}),
        ("b.mov", {"flip": "h"}),
        ("c.mkv", {"flip": "h"}),
        ("d.webm", {"flip": "v"}),
    ):
        with open_input(path := export(path, name, writing={"quality": 100}, **edit)) as opened:
            result = to_array(frame_source(device, opened.frame)) * (255 / opened.frame.format.full_scale)
        assert np.abs(result - (rgba[:, ::-1] if name == "b.mov" else rgba)).max() <= 2
    assert "no alpha" not in caplog.text
    export(path, "e.mp4")
    assert "anything transparent became black" in caplog.text


def test_hdr_keeps_its_tags_unless_it_is_converted(export, tmp_path, caplog):
    def tag(stream):
        codec = stream.codec_context
        codec.colorspace, codec.color_primaries, codec.color_trc = 9, 9, 16

    def tags(path):
        frame = decoded(path)[0]
        return (
            frame.colorspace,
            frame.color_primaries,
            frame.color_trc,
            sorted(bytes(data) for data in frame.side_data.values() if "SEI" not in data.type.name),
        )

    hdr = (
        "cll=600,200:mastering-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
    )
    source = write_video(
        tmp_path / "in.mp4", 2, pix_fmt="yuv420p10le", prepare=tag, options={"x264-params": hdr}
    )
    assert tags(export(source, "out.mkv", rotate=3, canvas="same")) == tags(source)
    assert (len(tags(source)[3]), caplog.text) == (2, "")
    assert tags(export(source, "sdr.mp4", colour_space="srgb")) == (6, 1, 13, [])
    with open_input(export(source, "out.y4m")) as opened:
        assert (opened.frame.colour_space.cicp, "only clview reads" in caplog.text) == ((9, 16), True)


def test_a_profile_that_video_cannot_name_is_converted(export, device, tmp_path, caplog):
    profile = NAMED_SPACES["adobe-rgb"].as_icc(RGB8)
    Image.new("RGB", (16, 16), (107, 179, 73)).save(adobe := tmp_path / "in.png", icc_profile=profile)
    with open_input(export(adobe, "out.y4m")) as opened:
        assert to_array(frame_source(device, opened.frame))[8, 8].tolist() == pytest.approx(
            (40, 180, 60), abs=4
        )
    assert "colours were converted" in caplog.text


def test_a_colour_map_and_a_depth_apply_to_clips(export, device, tmp_path):
    (source := tmp_path / "in.y4m").write_bytes(y4m_bytes(2, "W4 H2 Cmono", frame_bytes=8))
    with open_input(export(source, "mapped.y4m", writing={"colormap": "viridis"})) as opened:
        darkest = to_array(frame_source(device, opened.frame))[0, 0].tolist()
    assert darkest == pytest.approx((68, 1, 84), abs=2)
    with open_input(export(source, "deep.y4m", depth=16)) as opened:
        assert opened.read(1).yuv.codes_at(0, 0) == (257,)


def test_strip_keeps_fonts_and_no_other_attachment(export, tmp_path, caplog):
    with av.open(write_video(tmp_path / "plain.mkv", 2)) as plain, av.open(tmp_path / "a.mkv", "w") as output:
        video = output.add_stream_from_template(plain.streams.video[0])
        output.add_attachment("route.gpx", "application/gpx+xml", b"<trkpt lat='48.8577'/>")
        output.add_attachment("a.TTF", "font/ttf", b"glyphs")
        for packet in (each for each in plain.demux() if each.size):
            packet.stream = video
            output.mux(packet)
    data = export(tmp_path / "a.mkv", "b.mkv", writing={"strip": "gps"}).read_bytes()
    assert (b"48.8577" in data, b"glyphs" in data) == (False, True)
    assert "cannot look inside it" in caplog.text


def test_a_dashcams_subtitles_give_a_place():
    places = ["$GPRMC,123519,A,4807.038,N", "12:00 48.11730N 11.51667E 60KM/H", "N:48.1173, E:11.5166"]
    assert all(map(gives_a_place, places))
    assert not any(map(gives_a_place, ["It weighs 1.250 N.", "Pi is 3.14159, N is 2", "GPS is down"]))


def test_deep_video_goes_into_webm(export, tmp_path, caplog):
    np.save(tmp_path / "a.npy", np.full((32, 32, 3), 128 * 257, np.uint16))
    (frame,) = decoded(export(tmp_path / "a.npy", "a.webm"))
    assert frame.to_ndarray(format="rgb24").mean() == pytest.approx(128, abs=2)
    assert "rounded to 8 bits" in caplog.text
