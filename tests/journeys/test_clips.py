import av
import numpy as np
import pytest
from pictures import TINT, largest_difference, middle, read, rgb_of_clip, write_clip


def sound_of(path):
    with av.open(path) as container:
        return [bytes(packet) for packet in container.demux(audio=0) if packet.size]


@pytest.mark.parametrize("suffix", ["mp4", "mov", "mkv", "webm"])
def test_a_clip_is_filtered_turned_and_saved_with_its_sound(clview, suffix):
    source, result = f"clip.{suffix}", f"turned.{suffix}"
    lumas = write_clip(source)
    clview("render", source, "-o", result, "--filter", "invert", "--rotate", "90", "--quality", "100")
    with av.open(result) as container:
        frames = list(container.decode(video=0))
    assert np.diff([frame.time for frame in frames]) == pytest.approx([1 / 25] * 5)
    for frame, luma in zip(frames, lumas, strict=True):
        y, chroma = np.split(frame.to_ndarray(), [frame.height])
        assert largest_difference(y, 16 + 235 - np.rot90(luma)) <= 1
        assert np.abs(chroma.reshape(2, -1).T - (256 - np.array(TINT))).max() <= 1
    assert sound_of(result) == sound_of(source)


def test_a_program_takes_one_frame(python):
    lumas = write_clip("clip.mp4")
    python("import numpy, viewer; numpy.save('frame.npy', viewer.render('clip.mp4', frame=4, flip='h'))")
    assert largest_difference(np.load("frame.npy"), rgb_of_clip(lumas[4])[:, ::-1]) < 1


def test_a_clip_is_stepped_through_and_a_frame_saved_in_the_window(clview):
    lumas = write_clip("clip.mp4")
    clview(
        "clip.mp4", "--bare", "--size", "400x300", "--keys", "End , , [ 1 ctrl+s", "--screenshot", "shot.png"
    )
    saved = read("clip-edit.png")
    assert largest_difference(saved, np.rot90(rgb_of_clip(lumas[3]))) < 1
    assert np.array_equal(middle(read("shot.png"), saved), saved)
