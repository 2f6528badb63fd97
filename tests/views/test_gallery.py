import base64
import io
import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import hasy_lake
from hasy_lake import LakeError
from tests.support.files import encoded

HOSTILE = "</td><script>alert(1)</script><img src=x> &amp; $x$"


def pictures(html):
    files = re.findall(r'<img src="data:image/png;base64,([^"]+)"', html)
    return [np.asarray(Image.open(io.BytesIO(base64.b64decode(file)))) for file in files]


def test_a_query_and_each_kind_of_dataframe_show_the_published_pixels(built):
    lake, rows = hasy_lake.open_lake(built.folder), built.rows("hasy")
    query = "select id, image from hasy order by id limit 4"
    frame = lake.sql(query)
    for given in (query, frame, frame.toPandas(), frame.toArrow()):
        html = lake.show(given, most=3)._repr_html_()
        assert [picture.tobytes() for picture in pictures(html)] == [rows[id]["image"] for id in sorted(rows)[:3]]
        assert "The first 3 rows" in html
    assert repr(lake.show(query)) == "<4 rows: id, image>"
    assert len(pictures(lake.show(f"select collect_list(image) from ({query})")._repr_html_())) == 4
    with pytest.raises(LakeError, match="a list cannot be shown"):
        lake.show([1])


def test_raw_samples_drawings_and_scans_become_small_pictures_and_other_bytes_do_not(built):
    tiny = np.arange(6, dtype=np.uint8).reshape(2, 3)
    rows = pd.DataFrame(
        [
            ("pixels", tiny.tobytes(), 2, 3, None),
            ("image", encoded(np.zeros((512, 1024), np.uint8)), 512, 1024, None),
            (
                "strokes",
                b"[[[0, 0], [9, 9]]]",
                0,
                0,
                [[{"x": 0.0, "y": 0.0, "t": None}, {"x": 9.0, "y": 9.0, "t": None}]],
            ),
            ("image", b"<svg onload=alert(1)>", 0, 0, None),
        ],
        columns=["encoding", "data", "height", "width", "strokes"],
    )
    html = hasy_lake.open_lake(built.folder).show(rows)._repr_html_()
    pixels, scan, raw_drawing, published_drawing = pictures(html)
    assert np.array_equal(pixels, tiny) and scan.shape == (128, 256) and "&lt;21 bytes&gt;" in html
    assert np.array_equal(raw_drawing, published_drawing) and raw_drawing.min() < raw_drawing.max()


def test_a_written_page_has_its_pictures_and_keeps_text_as_text(built, page, tmp_path):
    query = f"select image, '{HOSTILE}' as `<b>name`, null as gap, 0.5d as share from hasy limit 2"
    assert "Wrote 2 rows" in built.run("sql", query, "--out", tmp_path / "a.HTML")
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto((tmp_path / "a.HTML").as_uri())
    assert page.locator("th").all_text_contents() == ["image", "<b>name", "gap", "share"]
    assert page.locator("td").all_text_contents() == ["", HOSTILE, "null", "0.5"] * 2
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [32, 32]
    assert page.evaluate("document.documentElement.scrollWidth") == 390
