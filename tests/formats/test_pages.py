"""The part that all formats of pages share: finding a region's page, and cutting it out."""

import io

import numpy as np
import pytest
from PIL import Image

from hasy_lake.errors import LakeError
from hasy_lake.formats.base.cutting import Cutting, cut_pages
from hasy_lake.formats.base.page_index import PageIndex
from hasy_lake.imaging.scans import ScanFile
from hasy_lake.records.encoded import Encoded
from hasy_lake.records.record import Kind, Record
from hasy_lake.records.regions import PageLink, Region, region_record
from tests.support.files import encoded

PAGE = np.random.default_rng(0).integers(0, 256, (60, 100), dtype=np.uint8)
BOX = [10, 20, 40, 35]
PLAINLY = Cutting("dark", None, None, None, 0.8, False, "Keep one.")


def cut(regions, scan=PAGE, **how):
    data = scan if isinstance(scan, bytes) else encoded(scan)
    records = [region_record(PageLink("a.png"), n, f"line {n}", region) for n, region in enumerate(regions, 1)]
    return list(cut_pages([*records, Record(Kind.PAGE, "a.png", "a.png", "a.png", data=data)], PLAINLY._replace(**how)))


def gray(sample):
    assert sample.reason is None
    return Encoded.of(sample).gray("dark").tolist()


def with_orientation(pixels, orientation, kind="PNG"):
    exif = Image.Exif()
    exif[274] = orientation
    return encoded(np.ascontiguousarray(pixels), kind, exif=exif)


@pytest.mark.parametrize(
    "region",
    [
        Region(BOX),
        Region([9.6, 20.4, 40.2, 34.5], (100, 60)),
        Region([0.1, 1 / 3, 0.4, 35 / 60], in_shares=True),
        Region([10, 25, 40, 40], from_bottom=True),
        Region([25, 50, 100, 87.5], (250, 150), in_pixels=False),
    ],
)
def test_a_box_in_any_unit_gives_the_same_pixels(region):
    [sample] = cut([region])
    assert (sample.name, sample.page, list(sample.box)) == ("a.png/0001", "a.png", BOX)
    assert gray(sample) == PAGE[20:35, 10:40].tolist()


def test_a_polygon_has_its_own_paper_around_it_and_is_cut_off_at_the_edge():
    scan = np.full((60, 100, 3), (230, 220, 190), np.uint8)
    scan[30:34, 2:6] = scan[2:6, 30:34] = 0
    [sample] = cut([Region([-4, 0, 40, 40, -4, 40])], scan, in_colour=True)
    scan[2:6, 30:34] = scan[0, 0]
    assert np.array_equal(Image.open(io.BytesIO(sample.data)), scan[:40, :40])
    assert gray(sample) == np.asarray(Image.fromarray(scan[:40, :40]).convert("L")).tolist()


@pytest.mark.parametrize(
    ("region", "reason"),
    [
        (Region([10, 20, 10, 35]), "is empty"),
        (Region([40, 35, 10, 20]), "is empty"),
        (Region([0, 0, 10, 10, 20, 20]), "is empty"),
        (Region([100, 0, 120, 20]), "is off the page"),
        (Region([90, 0, 110, 20]), "50% off the page"),
        (Region([0, 0, float("nan"), 5]), "not places on a page"),
        (Region(BOX, (100, 80)), "is 100 x 60, but is declared as 100 x 80"),
        (Region(BOX, (60, 100)), "has been turned"),
        (Region(BOX, (200, 120)), "`rescale: true`"),
        (Region(BOX, frame=1), "there is no page 2"),
        (None, "no outline"),
    ],
)
def test_a_region_that_cannot_be_trusted_is_a_reject(region, reason):
    bad, good = cut([region, Region(BOX)])
    assert reason in bad.reason
    assert good.reason is None


def test_rescale_fits_regions_to_a_smaller_scan():
    assert gray(cut([Region([20, 40, 80, 70], (200, 120))], rescale=True)[0]) == PAGE[20:35, 10:40].tolist()


def test_a_declared_size_counts_for_nothing_if_it_is_only_rounded_or_rescale_is_false():
    for sample in (
        *cut([Region(BOX, (101, 59))]),
        *cut([Region(BOX, (60, 100)), Region(BOX, (200, 120))], rescale=False),
    ):
        assert gray(sample) == PAGE[20:35, 10:40].tolist()


def test_a_page_with_more_regions_than_a_task_should_hold_is_refused_before_any_is_cut():
    samples = cut([Region([0, 0, 2000, 2000])] * 51, np.zeros((2000, 2000), np.uint8))
    assert len(samples) == 51 and all("limit of 200,000,000 pixels" in s.reason and not s.pixels for s in samples)


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_a_page_that_exif_turns_is_cut_only_if_its_size_or_a_setting_says_how(kind):
    stored = np.rot90(PAGE)
    scan = with_orientation(stored, 6, kind)
    upright = PAGE[20:35, 10:40].tolist()
    assert gray(cut([Region(BOX, (100, 60))], scan)[0]) == upright
    assert gray(cut([Region(BOX)], scan, exif="turn-page")[0]) == upright
    on_stored = Region([20, 60, 35, 90], (60, 100))
    assert gray(cut([on_stored], scan, exif="turn-crops")[0]) == upright
    assert gray(cut([on_stored], scan, exif="ignore")[0]) == stored[60:90, 20:35].tolist()
    for region, data in ((Region(BOX), scan), (on_stored, scan), (Region(BOX, (100, 60)), with_orientation(PAGE, 3))):
        assert "`exif`" in cut([region], data)[0].reason


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_can_be_undone(orientation):
    assert np.array_equal(ScanFile(with_orientation(PAGE, orientation)).decode(0, "dark").as_stored(), PAGE)


def test_each_page_of_a_tiff_is_decoded_once(monkeypatch):
    decoded, decode = [], ScanFile.decode
    monkeypatch.setattr(ScanFile, "decode", lambda *given, **more: decoded.append(given[1]) or decode(*given, **more))
    scan = encoded(PAGE, "TIFF", save_all=True, append_images=[Image.fromarray(~PAGE)])
    *samples, unsaid = cut([Region(BOX, frame=frame) for frame in (1, 0, 1, 0, None)], scan)
    assert decoded == [1, 0]
    assert [sample.page for sample in samples] == ["a.png/p2", "a.png/p1"] * 2
    assert gray(samples[2]) == (~PAGE)[20:35, 10:40].tolist()
    assert "several pages" in unsaid.reason


def test_a_damaged_page_rejects_its_regions_and_one_without_any_is_ignored():
    assert "cannot be used: the image is damaged" in cut([Region(BOX)], encoded(PAGE)[:200])[0].reason
    assert [record.kind for record in cut([])] == [Kind.IGNORED]


@pytest.mark.parametrize(
    ("files", "named", "found"),
    [
        ("a/1.xml a/1.jpg b/1.xml b/1.jpg", None, "a/1.jpg"),
        ("a/page/1.xml a/1.JPG b/page/1.xml b/1.jpg", "1.jpg", "a/1.JPG"),
        ("gt/a/1.xml gt/b/1.xml photos/a/1.jpg photos/b/1.jpg", "C:\\old\\1.tif", "photos/a/1.jpg"),
        ("labels/val/1.xml labels/train/1.xml images/valid/1.jpg images/train/1.jpg", None, "images/valid/1.jpg"),
        ("page/0001_x.xml 0001_x.jpg", "x.jpg", "0001_x.jpg"),
        ("alto/1.xml scan.png", "scan.png", "scan.png"),
        ("1.xml 1.jpg 1.png", "1.png", "1.png"),
        ("a/page/1.xml a/2.jpg b/page/1.xml b/1.jpg", "1.jpg", None),
        ("a/1.xml a/2.jpg b/1.jpg", "1.jpg", None),
        ("a/1.xml b/1.xml b/1.jpg", "1.jpg", None),
        ("book1/page/1.xml book2/1.jpg", "1.jpg", None),
        ("gt/book_2/1.xml scans/Book1/1.jpg", "1.jpg", None),
        ("amy/page/1.xml bob/1.jpg eve/1.jpg eve/page/1.xml", "1.jpg", None),
        ("1/2/page/1.xml 1/2/2.jpg 2/1/1.jpg 2/1/page/2.xml", "1.jpg", None),
        ("gt/1/2/1.xml gt/2/1/1.xml im/1/2/1.jpg im/2/1/1.jpg", "1.jpg", "im/1/2/1.jpg"),
        ("gt/book_2/1.xml gt/book_1/1.xml scans/Book01/1.jpg scans/Book02/1.jpg", "1.jpg", "scans/Book02/1.jpg"),
        ("train/a/1.xml train/b/1.xml a/train/1.jpg b/train/1.jpg", "1.jpg", "a/train/1.jpg"),
        ("set/transcriptions/1.xml set/facsimiles/1.jpg", "1.jpg", "set/facsimiles/1.jpg"),
        ("x.xml é+1.jpg", "%C3%A9%2B1.jpg", "é+1.jpg"),
        ("x.xml %41.jpg A.jpg", "%41.jpg", "%41.jpg"),
    ],
)
def test_a_scan_is_found_near_its_annotations_and_never_in_another_collection(files, named, found):
    annotations = [path for path in files.split() if path.endswith(".xml")]
    page = PageIndex(set(files.split()) - set(annotations), annotations).beside(annotations[0], named)
    assert (None if page.is_missing else page.path) == found


@pytest.mark.parametrize(
    ("scans", "named"), [("1.jpg 1.png", None), ("a/1.jpg b/1.jpg", "1.jpg"), ("1.jpg 2.jpg", "2.jpg")]
)
def test_an_ambiguous_scan_stops_the_source(scans, named):
    with pytest.raises(LakeError, match=f"(?=.*{scans.split()[0]})(?=.*{scans.split()[1]})"):
        PageIndex(scans.split(), ["1.xml"]).beside("1.xml", named)
