import logging
from importlib.metadata import version

import pytest

from hasy_lake.workspace import pin


@pytest.mark.parametrize(
    ("theirs", "warning"),
    [
        ("pandas\n", f"add the line `hasy-lake=={version('hasy-lake')}`"),
        ("pandas\r\nHasy_Lake[tensorflow] == 0.0.1  # ours\r\n", "pins hasy-lake 0.0.1"),
    ],
)
def test_requirements_that_are_there_are_kept_and_checked(tmp_path, caplog, monkeypatch, theirs, warning):
    monkeypatch.setattr(logging.getLogger("hasy_lake"), "propagate", True)
    (tmp_path / "requirements.txt").write_bytes(theirs.encode())
    pin.write(tmp_path)
    assert (tmp_path / "requirements.txt").read_bytes() == theirs.encode() and warning in caplog.text
