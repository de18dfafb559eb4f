"""Two panes in one window."""

import numpy as np

from tests.support.interface import noise, using
from viewer.app.pane.document import Document
from viewer.editing.edit import Edit
from viewer.editing.history import History
from viewer.pipeline.source import HostSource


def test_two_panes_have_their_own_edits_and_share_one_zoom_and_pan():
    pixels = noise()
    with using(pixels, (400, 100), bare=True) as user:
        second = user.workspace.add_pane()
        second.show(Document("second", HostSource(second.device, pixels), History(Edit(filters=["invert"]))))
        user.app.settle()
        np.testing.assert_array_equal(user.app.screenshot(), np.hstack([pixels, 255 - pixels]))

        user.wheel(4, (240, 20))
        user.drag((300, 50), (280, 40))
        seen = pixels[15:65, 30:130]
        np.testing.assert_array_equal(user.app.screenshot()[::2, ::2], np.hstack([seen, 255 - seen]))

        user.workspace.panes.pop().close()
        user.keys("1")
        assert user.pane.viewport == (0, 0, 400, 100)
        assert not user.app.screenshot()[:, -50:].any()
