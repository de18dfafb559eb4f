import contextlib
import threading
import time
import tracemalloc

import pytest

from tests.support.clips import write_video, y4m_bytes
from viewer.engine.frames import frame_source
from viewer.engine.player import Player
from viewer.media.opening import open_input
from viewer.media.read_options import ReadOptions


def until(condition):
    deadline = time.perf_counter() + 30
    while not (result := condition()):
        assert time.perf_counter() < deadline
        time.sleep(0.001)
    return result


class Rig:
    """A player with a clock that the test moves. Like a window, it sleeps until it is woken."""

    def __init__(self, opened):
        self.now, self.woken = 100.0, threading.Event()
        self.player = Player(opened.clip, opened.frame, self.woken.set, lambda: self.now)

    def next(self):
        """The next frame, or None once the player has stopped."""
        while True:
            self.woken.clear()
            if frame := self.player.poll():
                return frame
            if not (self.player.is_playing or self.player.is_seeking):
                return None
            if (wait_s := self.player.wait_s()) is None:
                assert self.woken.wait(30)
            else:
                self.now += wait_s + 1e-9

    def indices(self, count):
        return [(frame := self.next()) and frame.index for _ in range(count)]


@pytest.fixture
def play(tmp_path):
    with contextlib.ExitStack() as stack:

        def start(source, **options):
            if isinstance(source, bytes):
                (tmp_path / "a.y4m").write_bytes(source)
                source = tmp_path / "a.y4m"
            rig = Rig(stack.enter_context(open_input(source, ReadOptions(**options))))
            stack.callback(rig.player.close)
            return rig, rig.player

        yield start


def test_a_range_of_frames_loops_in_time_and_bounds_every_seek(play):
    rig, player = play(y4m_bytes(50), frames="30:33")
    played = [(rig.next().index, round(rig.now - 100, 3)) for _ in range(4)]
    assert played == [(31, 0.04), (32, 0.08), (30, 0.12), (31, 0.16)]
    for wanted, reached in ((0, 30), (49, 32)):
        player.seek(wanted)
        assert rig.next().index == reached


def test_frames_come_at_their_timestamps(play, tmp_path):
    rig, player = play(write_video(tmp_path / "a.mkv", 5, times_ms=[0, 20, 220, 260, 900]))
    assert [(rig.next().index, round(rig.now - 100, 3)) for _ in range(4)] == [
        (1, 0.02),
        (2, 0.22),
        (3, 0.26),
        (4, 0.9),
    ]
    assert (player.dropped, player.time_s) == (0, 0.9)


def test_it_loops_without_losing_time(play):
    rig, _ = play(y4m_bytes(3))
    assert rig.indices(7) == [1, 2, 0, 1, 2, 0, 1]
    assert rig.now == pytest.approx(100 + 7 * 0.04)


def test_without_a_loop_it_stops_and_then_plays_from_the_start(play):
    rig, player = play(y4m_bytes(3))
    player.loop = False
    assert rig.indices(3) == [1, 2, None]
    assert (player.wait_s(), player.stopped_because) == (None, None)
    player.toggle()
    assert rig.indices(2) == [0, 1]


@pytest.mark.parametrize("late", [4, 11])
def test_late_frames_are_dropped_and_counted(play, late):
    rig, player = play(y4m_bytes(50))
    assert player.poll() is None
    until(lambda: len(player._queue) == 8)
    rig.now += (late + 1.5) * 0.04
    until(lambda: player.dropped == late)
    assert rig.indices(2) == [late + 1, late + 2]
    assert player.dropped == late


def test_a_pause_takes_no_time_from_the_clip_and_decodes_no_further(play, monkeypatch):
    rig, player = play(y4m_bytes(50))
    rig.next()
    player.toggle()
    until(lambda: len(player._queue) == 8)
    rig.now += 60
    assert (player.poll(), player.wait_s(), player._next_index) == (None, None, 10)
    player.toggle()
    assert (rig.next().index, player.dropped) == (2, 0)


def test_steps_and_seeks(play):
    rig, player = play(y4m_bytes(50), frame=20)
    for steps, index in [
        ([1], 21),
        ([-1], 20),
        ([1, 1, 1], 23),
        ([-1, -1, 1], 22),
        ([-1, 1], 22),
        ([1] * 12, 34),
    ]:
        for step in steps:
            player.step(step)
        assert player.is_seeking
        assert rig.next().content.codes_at(0, 0)[0] == index == player.index
        assert (player.is_seeking, player.is_playing) == (False, False)
    for wanted, index, step in [(999, 49, 1), (-5, 0, -1)]:
        player.seek(wanted)
        assert rig.next().index == index
        player.step(step)
        assert not player.is_seeking
    player.toggle()
    player.seek(30)
    assert (rig.indices(2), player.dropped) == ([30, 31], 0)


def test_a_cut_off_clip_plays_as_far_as_it_goes_and_says_why(play):
    rig, player = play(y4m_bytes(4)[:-3])
    assert rig.indices(3) == [1, 2, None]
    assert "cut off after frame 2" in player.stopped_because
    player.step(-1)
    assert (rig.next().index, player.stopped_because) == (1, None)


def test_a_pipe_steps_on_but_not_back_and_stops_at_its_end(play, pipe):
    pipe.write(y4m_bytes(14))
    rig, player = play(None)
    for _ in range(12):
        player.step(1)
    assert rig.next().index == 12
    player.step(-1)
    assert not player.is_seeking
    pipe.close()
    player.toggle()
    assert (rig.indices(2), player.frame_count) == ([13, None], 14)


def test_a_stalled_pipe_goes_on_from_where_it_was(play, pipe):
    pipe.write(y4m_bytes(1))
    rig, player = play(None)
    player.poll()
    rig.now += 5
    pipe.write((b"FRAME\n" + bytes(12)) * 3)
    until(lambda: len(player._queue) == 3)
    assert (rig.indices(3), player.dropped) == ([1, 2, 3], 0)


def test_a_camera_is_shown_as_it_comes(play, pipe):
    pipe.write(bytes(12))
    rig, player = play(None, raw="4x2:nv12")
    player.poll()
    pipe.write(bytes(12 * 20))
    until(lambda: player.dropped == 19)
    assert (rig.next().index, rig.now) == (20, 100)


def test_closing_leaves_no_thread_on_a_blocked_pipe(pipe):
    pipe.write(y4m_bytes(1))
    with open_input(None) as opened:
        player = Rig(opened).player
        player.close()
    until(lambda: not player._thread.is_alive())
    assert player.poll() is None


def test_memory_is_flat_over_ten_thousand_frames(play, device):
    rig, player = play(y4m_bytes(100, "W64 H48", frame_bytes=4608))
    player.unpaced = True

    def show(count):
        for _ in range(count):
            frame = rig.next()
            if frame.index % 10 == 0:
                frame_source(device, frame).read(frame.size.rect)
                device.finish()
        return tracemalloc.get_traced_memory()[0], device.pool.live_count

    show(100)
    tracemalloc.start()
    try:
        (bytes_before, buffers_before), (bytes_after, buffers_after) = show(100), show(10_000)
    finally:
        tracemalloc.stop()
    assert bytes_after - bytes_before < 150_000
    assert buffers_after <= buffers_before
    assert (player.index, player.dropped, rig.now) == (0, 0, 100)
