import base64
import io
import re

import numpy as np
import pytest
from PIL import Image

from hasy_lake.views import preview
from tests.support.files import encoded, inkml, put
from tests.support.layouts import digit_set, mnist
from tests.support.lines import page_files, scan, sentences
from tests.support.running import Bench, own


@pytest.mark.parametrize(("ink", "warned"), [("dark", False), ("light", True)])
def test_only_a_wrongly_declared_ink_gets_a_warning(tmp_path, ink, warned):
    images, digits = digit_set(20, seed=0)
    images[0] = 255  # One image that is all ink must not decide for the source.
    put(tmp_path / "a", {f"{digits[n]}/{n}.png": encoded(~images[n]) for n in range(20)})
    output = Bench(tmp_path).configure({"a": own("a", ink=ink)}).run("preview", "a")
    assert ("Try `ink: dark`" in output) == warned and "10 classes" in output
    assert np.asarray(Image.open(tmp_path / "lake/reports/previews/a-1.png")).shape[0] > 10 * 56


def shown_lines(file):
    figures = re.findall(r'base64,([^"]+)"><figcaption>(.*?)</figcaption>', file.read_text())
    return {text: Image.open(io.BytesIO(base64.b64decode(png))) for png, text in figures}


def test_lines_are_drawn_on_their_page_and_shown_with_their_texts(tmp_path):
    texts = [*sentences(30), "<b> & c"]
    files = page_files({"p": texts})
    files["pages/p.xml"] = files["pages/p.xml"].replace('points="20,20 ', 'points="20,-9000 ')
    put(tmp_path / "a", files)
    output = Bench(tmp_path).configure({"a": {"path": "a", "format": "page-xml"}}).run("preview", "a")
    assert "p.xml#1 is rejected" in output
    previews = tmp_path / "lake/reports/previews"
    assert list(shown_lines(previews / "a-lines.html")) == [*texts[1:-1], "&lt;b&gt; &amp; c"]
    [drawn] = map(Image.open, (previews / "a").iterdir())
    page, boxes = scan(texts)
    scale = drawn.height / len(page)
    rejected, kept = (drawn.getpixel((round(40 * scale), round(bottom * scale))) for *_, bottom in boxes[:2])
    assert (np.argmax(rejected), np.argmax(kept)) == (0, 1)


def test_an_expression_is_shown_as_wide_as_it_is(tmp_path):
    put(tmp_path / "a", {"1.inkml": inkml(["0 0, 0 100", "400 0, 400 100"], truth="1 1")})
    Bench(tmp_path).configure({"a": {"path": "a", "format": "inkml", "unit": "expression"}}).run("preview", "a")
    assert shown_lines(tmp_path / "lake/reports/previews/a-lines.html")["1 1"].size == (
        pytest.approx(4 * 112 + 16, abs=1),
        128,
    )


def test_a_source_too_large_to_hold_is_thinned_with_its_labels(tmp_path, monkeypatch):
    monkeypatch.setattr(preview, "HELD_BYTES", 300_000)
    put(tmp_path / "m", mnist(digit_set(2000, seed=0), digit_set(10, seed=1)))
    assert "10 classes" in Bench(tmp_path).configure({"mnist": {"path": "m"}}).run("preview", "mnist")
