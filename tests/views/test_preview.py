import numpy as np
import pytest
from PIL import Image

from hasy_lake.views import preview
from tests.support.files import encoded, put
from tests.support.layouts import digit_set, mnist
from tests.support.running import Bench, own


@pytest.mark.parametrize(("ink", "warned"), [("dark", False), ("light", True)])
def test_only_a_wrongly_declared_ink_gets_a_warning(tmp_path, ink, warned):
    images, digits = digit_set(20, seed=0)
    images[0] = 255  # One image that is all ink must not decide for the source.
    put(tmp_path / "a", {f"{digits[n]}/{n}.png": encoded(~images[n]) for n in range(20)})
    output = Bench(tmp_path).configure({"a": own("a", ink=ink)}).run("preview", "a")
    assert ("Try `ink: dark`" in output) == warned and "10 classes" in output
    assert np.asarray(Image.open(tmp_path / "lake/reports/previews/a-1.png")).shape[0] > 10 * 56


def test_a_source_too_large_to_hold_is_thinned_with_its_labels(tmp_path, monkeypatch):
    monkeypatch.setattr(preview, "HELD_BYTES", 300_000)
    put(tmp_path / "m", mnist(digit_set(2000, seed=0), digit_set(10, seed=1)))
    assert "10 classes" in Bench(tmp_path).configure({"mnist": {"path": "m"}}).run("preview", "mnist")
