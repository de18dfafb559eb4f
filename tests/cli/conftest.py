import signal

import pytest
from PIL import Image

from tests.support.commands import PICTURE
from viewer.cli.main import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in this process, in a folder that holds in.png. Gives its status and standard error."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    Image.fromarray(PICTURE).save("in.png")
    return lambda *words: (main(list(map(str, words))), capsys.readouterr().err)
