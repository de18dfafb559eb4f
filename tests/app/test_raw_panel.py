"""A raw file's format, and deinterlacing, set in the panel."""

import numpy as np
import pytest

from tests.support.clips import y4m_bytes
from tests.support.interface import using
from viewer.app.files.navigation import Files
from viewer.app.reading import actions
from viewer.engine.loading import Load
from viewer.media.read_options import ReadOptions


def test_a_raw_file_is_read_another_way_until_it_looks_right(tmp_path):
    rows = np.tile(np.arange(65, dtype=np.uint8), (96, 1))
    (path := tmp_path / "dump.gray").write_bytes(rows.tobytes())
    with using() as user:
        user.workspace.get(Files).start([path], Load(path, ReadOptions(raw="64x48:grey:count=2")))
        user.keys("h")
        assert "96 bytes are left over" in user.words()
        user.click("+##Width")
        document = user.pane.document
        assert np.array_equal(document.frame.yuv.planes[0], rows[:48])
        assert (document.reading.options.raw, user.pane.edit.flip) == ("65x48:grey", "h")
        assert "left over" not in user.words()

        user.click("##layout")
        user.click("YV12")
        assert user.pane.document.reading.options.raw == "65x48:YV12:count=1"
        actions.set_raw(user.workspace, "650x480:grey")
        assert "longer than the file" in user.words()

        actions.set_raw(user.workspace, "65x48:RGGB8")
        user.keys("")
        user.click("##Red gain", along=0.8)
        assert user.pane.document.frame.yuv.layout.mosaic.gains == pytest.approx((4, 1, 1), abs=0.3)


def test_a_file_with_no_size_opens_as_a_guess(tmp_path, caplog):
    (path := tmp_path / "dump.nv12").write_bytes(bytes(352 * 288 * 3 // 2))
    with actions.guessing_raw(Load(path, ReadOptions()), ReadOptions()).result() as opened:
        assert (opened.options.raw, "Showing it as 352x288:NV12" in caplog.text) == ("352x288:NV12", True)


def test_fields_are_shown_as_stored_on_request(tmp_path):
    (path := tmp_path / "a.y4m").write_bytes(y4m_bytes(3, "W4 H2 It"))
    with using() as user:
        user.workspace.get(Files).start([path], Load(path, ReadOptions()))
        user.keys(".")
        assert not user.pane.document.frame.yuv.is_woven
        user.click("as stored")
        assert (user.pane.document.frame.yuv.is_woven, user.pane.document.frame.index) == (True, 1)
