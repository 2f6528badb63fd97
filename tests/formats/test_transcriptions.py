"""PAGE and ALTO. Each page is drawn here, so that every crop can be compared with the line that was put on it."""

import json
import re

import numpy as np
import pytest
from PIL import Image

from hasy_lake.errors import LakeError
from hasy_lake.records.encoded import Encoded
from tests.support.examining import examine, pasted
from tests.support.files import encoded
from tests.support.lines import (
    INK,
    PAPER,
    alto,
    alto_line,
    block,
    corners,
    equivalent,
    page_files,
    page_line,
    page_xml,
    placed,
    scan,
    written,
)
from tests.support.reading import read

TEXTS = ["the first line", "a second line-", "and the third"]
PAGE, BOXES = scan(TEXTS)
SIZE = PAGE.shape[::-1]
BOTH = pytest.mark.parametrize("format", ["page-xml", "alto"])


def read_page(folder, body, page=PAGE, **settings):
    document = page_xml(body, "p.png", page.shape[::-1])
    return read(folder, {"p.png": encoded(page), "p.xml": document}, format="page-xml", ink="dark", **settings)


def read_alto(folder, body, size=SIZE, page=PAGE, **head):
    return read(folder, {"p.png": encoded(page), "p.xml": alto(body, "p.png", size, **head)}, format="alto", ink="dark")


def crop(sample):
    return Encoded.of(sample).gray("dark")


def texts(assembly):
    return [sample.text for sample in assembly.kept]


def region(body, attributes="", tag="TextRegion"):
    return f"<{tag} {attributes}>{body}</{tag}>"


def line(*parts):
    return region("".join(parts), tag="TextLine")


@BOTH
def test_each_line_has_its_pixels_its_text_and_its_place(tmp_path, format):
    result = read(tmp_path, page_files({"a/1": TEXTS, "b/1": TEXTS[::-1]}, format=format), format=format, ink="dark")
    assert texts(result) == TEXTS + TEXTS[::-1] and not result.rejected and not result.ignored
    assert all(np.array_equal(crop(sample), written(sample.text)) for sample in result.kept)
    first_page = [(sample.page, sample.reading_order, tuple(sample.box)) for sample in result.kept[:3]]
    assert first_page == [("pages/a/1.png", place, box) for place, box in enumerate(BOXES)]


@BOTH
def test_a_page_whose_scan_is_lost_never_takes_another_folders(tmp_path, format):
    files = page_files({"a/1": TEXTS, "b/1": TEXTS[::-1]}, format=format)
    del files["pages/a/1.png"]
    result = read(tmp_path, files, format=format, ink="dark")
    assert texts(result) == TEXTS[::-1]
    assert [sample.reason for sample in result.rejected] == ["its page `pages/a/1.png` is missing"] * 3


@BOTH
def test_an_export_of_both_formats_with_its_metadata_gives_each_line_once(tmp_path, format):
    files = {"doc/0001_p.png": encoded(PAGE), "doc/mets.xml": "<ns3:mets xmlns:ns3='m'/>", "doc/metadata.xml": "<trp>"}
    # Transkribus numbers the files of an export, but not the names within them, and its ALTO names no scan.
    files["doc/page/0001_p.xml"] = page_xml(region("".join(map(page_line, TEXTS, BOXES))), "p.png", SIZE, "2013-07-15")
    files["doc/alto/0001_p.xml"] = alto(block("".join(map(alto_line, TEXTS, BOXES))), None, SIZE)
    result = read(tmp_path, files, format=format, ink="dark")
    assert texts(result) == TEXTS and len(result.ignored) == 3 and not result.rejected


@pytest.mark.parametrize("named", ["C:\\scans\\my p.png", "file:///data/my%20p.png", "../img/my p.tif"])
def test_a_scan_is_found_however_its_name_is_written(tmp_path, named):
    files = {"img/my p.png": encoded(PAGE), "xml/gt_1.xml": page_xml(region(page_line("a", BOXES[0])), named, SIZE)}
    assert texts(read(tmp_path, files, format="page-xml", ink="dark")) == ["a"]


def test_mets_leads_to_a_librarys_scans_and_the_advice_chooses_among_their_kinds(tmp_path):
    names = {"FULLTEXT": "xml", "MASTER": "jp2", "THUMBS": "png"}
    groups = "".join(
        f'<m:fileGrp><m:file ID="{use}{n}"><m:FLocat x:href="file://./{use}/{n}_{use}.{ending}"/></m:file></m:fileGrp>'
        for use, ending in names.items()
        for n in (1, 2)
    )
    # The first transcription is of the second scan, which nothing but the METS tells.
    pages = "".join(
        f'<m:div><m:fptr FILEID="FULLTEXT{3 - n}"/><m:fptr FILEID="MASTER{n}"/><m:fptr FILEID="THUMBS{n}"/></m:div>'
        for n in (1, 2)
    )
    files = {
        "book/mets.xml": '<m:mets xmlns:m="http://www.loc.gov/METS/" xmlns:x="http://www.w3.org/1999/xlink">'
        f'<m:fileSec>{groups}</m:fileSec><m:structMap TYPE="PHYSICAL"><m:div>{pages}</m:div></m:structMap></m:mets>'
    }
    for n, text in enumerate(TEXTS[:2], 1):
        page, [box] = scan([text])
        files[f"book/FULLTEXT/{3 - n}_FULLTEXT.xml"] = alto(block(alto_line(text, box)), None, page.shape[::-1])
        files[f"book/MASTER/{n}_MASTER.jp2"] = encoded(page, "JPEG2000")
        files[f"book/THUMBS/{n}_THUMBS.png"] = encoded(page[::4, ::4].copy())
    refusal = examine(tmp_path, files, format="alto", ink="dark")
    assert refusal.stopped and "could be book/MASTER/" in refusal.said
    outcome = examine(tmp_path, files, format="alto", ink="dark", **pasted(refusal.said, "scans"))
    assert [text for text, _ in outcome.samples] == TEXTS[:2] and not outcome.said
    assert all(np.array_equal(~light, written(text)) for text, light in outcome.samples)


@BOTH
def test_lines_are_scaled_to_a_scan_of_another_size_with_a_warning_that_its_advice_ends(tmp_path, format):
    files = page_files({"p": [*TEXTS[:2], " "]}, format=format)
    files["pages/p.png"] = encoded(scan([*TEXTS[:2], " "])[0].repeat(2, axis=0).repeat(2, axis=1))
    guessed = examine(tmp_path, files, format=format, ink="dark")
    assert "scaled to their scan: 1, such as pages/p.png" in guessed.said and "1 without a text" in guessed.summary
    told = examine(tmp_path, files, format=format, ink="dark", **pasted(guessed.said, "rescale"))
    assert not told.said and len(told.samples) == len(guessed.samples) == 2
    assert all(np.array_equal(~light[::2, ::2], written(text)) for text, light in guessed.samples + told.samples)


def test_pages_in_the_other_format_are_not_lost_without_a_word(tmp_path):
    in_alto = page_files({"a": TEXTS}, format="alto")
    assert "`format: alto`" in examine(tmp_path, in_alto, format="page-xml", ink="dark").said
    mixed = examine(tmp_path, in_alto | page_files({"b": TEXTS}), format="page-xml", ink="dark")
    assert len(mixed.samples) == 3 and "no lines for 1 of the scans" in mixed.summary


def test_a_declared_size_of_another_shape_is_refused_with_advice_that_works(tmp_path):
    files = {"p.png": encoded(PAGE), "p.xml": page_xml(region(page_line("a", BOXES[0])), "p.png", (1000, 1000))}
    refusal = examine(tmp_path, files, format="page-xml", ink="dark")
    assert refusal.stopped and "`rescale: false`" in refusal.said
    [(_, light)] = examine(tmp_path, files, format="page-xml", ink="dark", rescale=False).samples
    assert np.array_equal(~light, written(TEXTS[0]))


@pytest.mark.parametrize(("folders", "splits"), [("train val", ["train", "validation"]), ("test test", [None, None])])
def test_the_folders_of_the_transcriptions_give_splits_unless_they_are_packaging(tmp_path, folders, splits):
    files = page_files({"a": ["one"], "b": ["two"]}, folder="images")
    for name, folder in zip("ab", folders.split(), strict=True):
        files[f"{folder}/{name}.xml"] = files.pop(f"images/{name}.xml")
    assert [sample.split for sample in read(tmp_path, files, format="page-xml", ink="dark").kept] == splits


def test_two_transcriptions_of_one_scan_stop_until_only_chooses(tmp_path):
    files = page_files({"p": TEXTS})
    files["pages/p.corrected.xml"] = files["pages/p.xml"].replace("first", "First")
    with pytest.raises(LakeError, match="described twice") as refusal:
        read(tmp_path, files, format="page-xml", ink="dark")
    advised = re.findall("only: '(.*?)'", refusal.value.fix)
    chosen = [texts(read(tmp_path, files, format="page-xml", ink="dark", only=only))[0] for only in advised]
    assert chosen == ["the First line", "the first line"]


def test_a_line_without_text_or_geometry_is_counted_and_moves_no_other(tmp_path):
    body = (
        page_line(" ", BOXES[0], 'id="a"') + line('<Coords points=""/>', equivalent("lost")) + page_line("c", BOXES[2])
    )
    result = read_page(tmp_path, region(body) + region(equivalent("a paragraph"), 'id="r"'))
    assert [(sample.name, sample.reading_order) for sample in result.kept] == [("p.png/0003", 2)]
    assert {record.origin: record.reason for record in result.ignored + result.rejected} == {
        "p.xml#a": "it has no text",
        "p.xml#2": "it has no polygon, box or baseline",
        "p.xml#r": "the region has a text, but no lines",
    }
    assert len(result.rejected) == 1 and len(read_page(tmp_path, region(body), unlabelled="reject").rejected) == 2


@BOTH
@pytest.mark.parametrize(
    ("document", "reason"),
    [
        ("", "the file is empty"),
        ("<{0}><Page>", "not well-formed"),
        ('<!DOCTYPE a [<!ENTITY e "x">]><{0}>&e;</{0}>', "entities"),
        ("<{0}>" + "<a>" * 60 + "</a>" * 60 + "</{0}>", "nested more than 50"),
        ("<{0}>" + " " * (16 << 20) + "</{0}>", "limit of 16 MiB"),
    ],
    ids=["empty", "cut", "entities", "deep", "huge"],
)
def test_a_file_past_the_limits_of_xml_is_a_reject(tmp_path, format, document, reason):
    files = {"p.png": encoded(PAGE), "p.xml": document.format("alto" if format == "alto" else "PcGts")}
    [reject] = read(tmp_path, files, format=format, ink="dark").rejected
    assert reject.origin == "p.xml" and reason in reject.reason


def test_a_pattern_gives_writers_and_columns_from_the_scans_path(tmp_path):
    labels = {"pattern": r"(?P<writer>[a-z]+)/(?P<year>\d+)_"}
    files = page_files({"ann/1850_1": ["a"], "stray": ["b"]})
    result = read(tmp_path, files, format="page-xml", ink="dark", labels=labels, private=False)
    assert [(sample.writer, json.loads(sample.columns)) for sample in result.kept] == [("ann", {"year": "1850"})]
    assert "does not fit `labels.pattern`" in result.rejected[0].reason


# What follows is about the shape that is cut.


def test_what_lies_outside_the_polygon_becomes_paper(tmp_path):
    step = "20,20 188,20 188,100 104,100 104,52 20,52"
    [sample] = read_page(tmp_path, region(line(f'<Coords points="{step}"/>', equivalent("a")))).kept
    assert tuple(sample.box) == (20, 20, 188, 100) and (PAGE[53:100, 20:103] == INK).any()
    assert (crop(sample)[33:, :83] == PAPER).all() and np.array_equal(crop(sample)[:, 84:], PAGE[20:100, 104:188])


@pytest.mark.parametrize(
    "geometry",
    [
        '<Coords><Point x="20" y="20"/><Point x="188" y="20"/><Point x="188" y="52"/><Point x="20" y="52"/></Coords>',
        '<Coords points="20.0,20.0 188.0,52.0"/>',
        f'<Word><Coords points="{corners((20, 20, 56, 50))}"/></Word><Word><Coords points="60,22 188,52"/></Word>',
    ],
    ids=["points of 2010", "two corners", "words"],
)
def test_other_ways_to_place_a_line_give_its_box(tmp_path, geometry):
    [sample] = read_page(tmp_path, region(line(geometry, equivalent("a")))).kept
    assert np.array_equal(crop(sample), written(TEXTS[0]))


@pytest.mark.parametrize("coords", ["", '<Coords points=""/>', '<Coords points="0,0 0,0 0,0"/>'])
@pytest.mark.parametrize("points", ["20,{0} 188,{0}", "188,{0} 100,{0} 20,{0}"], ids=["rightwards", "leftwards"])
def test_a_band_around_a_bare_baseline_holds_its_writing_and_no_other(tmp_path, coords, points):
    baselines = (f'<Baseline points="{points.format(bottom - 8)}"/>' for *_, bottom in BOXES)
    result = read_page(tmp_path, region("".join(line(coords, baseline, equivalent("شيء")) for baseline in baselines)))
    for sample, text in zip(result.kept, TEXTS, strict=True):
        inked_rows = crop(sample)[(crop(sample) == INK).any(axis=1)]
        assert np.array_equal(inked_rows[:, : 12 * len(text)], written(text)[8:24])


def test_a_box_that_only_bounds_its_baseline_is_no_outline(tmp_path):
    lines = (
        alto_line(text, (20, bottom - 9, right, bottom - 7), f'BASELINE="20 {bottom - 7} {right} {bottom - 9}"')
        for text, (_, _, right, bottom) in zip(TEXTS, BOXES, strict=True)
    )
    kept = read_alto(tmp_path, block("".join(lines))).kept
    assert [(crop(sample) == INK).sum() for sample in kept] == [(written(text) == INK).sum() for text in TEXTS]


def test_a_lone_baseline_that_is_vertical_is_cut_and_laid_down(tmp_path):
    page = np.rot90(scan([TEXTS[0] * 2])[0], -1)
    [sample] = read_page(tmp_path, region(line('<Baseline points="30,20 30,356"/>', equivalent("a"))), page).kept
    assert crop(sample).shape[1] == 336 and (crop(sample) == INK).sum() == (page == INK).sum()


@pytest.mark.parametrize("quarters", [0, 1, 2, 3])
def test_a_line_that_was_written_across_or_upside_down_is_turned_upright(tmp_path, quarters):
    page, points = PAGE, np.array([(20, 20), (188, 20), (188, 52), (20, 52), (20, 44), (188, 44)])
    for _ in range(quarters):
        page, points = np.rot90(page), np.stack([points[:, 1], page.shape[1] - points[:, 0]], axis=1)
    outline, baseline = (" ".join(f"{x},{y}" for x, y in part) for part in (points[:4], points[4:]))
    body = line(f'<Coords points="{outline}"/><Baseline points="{baseline}"/>', equivalent(TEXTS[0]))
    assert np.array_equal(crop(*read_page(tmp_path, region(body), page).kept), written(TEXTS[0]))


@pytest.mark.parametrize(("text", "level"), [("שלום", 26), ("latin", 44)], ids=["hanging Hebrew", "standing Latin"])
def test_a_baseline_that_was_only_drawn_leftwards_turns_nothing(tmp_path, text, level):
    geometry = f'<Coords points="{corners(BOXES[0])}"/><Baseline points="188,{level} 20,{level}"/>'
    assert np.array_equal(crop(*read_page(tmp_path, region(line(geometry, equivalent(text)))).kept), written(TEXTS[0]))


def test_a_column_of_chinese_is_laid_down_and_a_tall_digit_is_not(tmp_path):
    result = read_alto(tmp_path, block(alto_line("天地玄黃", (20, 20, 50, 140)) + alto_line("1", (60, 20, 70, 52))))
    assert [crop(sample).shape for sample in result.kept] == [(30, 120), (32, 10)]


# What follows is PAGE's own.


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (equivalent("guess", 'index="10"') + equivalent("truth", 'index="2"'), "truth"),
        (f"<Word>{equivalent('word')}</Word>{equivalent('the line')}", "the line"),
        (f"<Word>{equivalent('two')}</Word><Word>{equivalent('words')}</Word>{equivalent('')}", "two words"),
        ("<TextEquiv><PlainText>plain</PlainText><Unicode/></TextEquiv>", "plain"),
        (equivalent("\n  cafe\u0301  <&> \u00ac\n"), "caf\u00e9  <&> \u00ac"),
    ],
)
def test_the_text_is_the_lines_own_with_the_lowest_index(tmp_path, content, text):
    body = line(f'<Coords points="{corners(BOXES[0])}"/>', content) + equivalent("the region's")
    assert texts(read_page(tmp_path, region(body))) == [text]


def test_the_reading_order_goes_before_the_order_of_the_file(tmp_path):
    def one(text, attributes=""):
        return page_line(text, BOXES[0], attributes)

    order = (
        '<ReadingOrder><OrderedGroup><OrderedGroupIndexed index="10"><RegionRefIndexed index="0" regionRef="table"/>'
        '</OrderedGroupIndexed><RegionRefIndexed index="2" regionRef="outer"/></OrderedGroup></ReadingOrder>'
    )
    cells = region(one("4"), tag="TableCell") + region(one("5"), 'custom="structure {type:sum;}"', "TableCell")
    swapped = one("3", 'custom="readingOrder {index:1;}"') + one("2", 'custom="readingOrder {index:0;}"')
    inner = region(one("1")) + region(swapped, r'type="other" custom="structure {type:side\u0020note;}"')
    body = region(one("6")) + region(cells, 'id="table"', "TableRegion") + region(inner, 'id="outer" type="heading"')
    result = read_page(tmp_path, order + body)
    assert texts(result) == list("123456")
    assert [sample.region_type for sample in result.kept] == ["heading", "side note", "side note", "table", "sum", None]


# What follows is ALTO's own.


@pytest.mark.parametrize(
    ("parts", "text"),
    [
        (["two", "<SP/>", "words", '<HYP CONTENT="\u00ac"/>'], "two words\u00ac"),
        (["no", "marked", "spaces"], "no marked spaces"),
        (["l'", "eau", "<SP/>", "dort", "!"], "l'eau dort!"),
        (["inter-", '<HYP CONTENT="-"/>'], "inter-"),
        (['<String CONTENT="in" SUBS_TYPE="HypPart1" SUBS_CONTENT="inter"/>', "<HYP/>"], "in-"),
        (["in", '<HYP CONTENT="172"/>'], "in-"),
        (["天", "地"], "天地"),
    ],
)
def test_a_line_is_its_strings_spaces_and_hyphen_in_turn(tmp_path, parts, text):
    content = "".join(part if part.startswith("<") else f'<String CONTENT="{part}"/>' for part in parts)
    assert texts(read_alto(tmp_path, block(f"<TextLine {placed(BOXES[0])}>{content}</TextLine>"))) == [text]


@pytest.mark.parametrize(("unit", "pixel"), [("mm10", 254 / 300), ("inch1200", 4)])
def test_lengths_are_scaled_to_the_scan(tmp_path, unit, pixel):
    body = block(alto_line("a", [value * pixel for value in BOXES[1]]))
    [sample] = read_alto(tmp_path, body, [side * pixel for side in SIZE], unit=unit).kept
    assert tuple(sample.box) == BOXES[1]
    assert "no size of the page" in read_alto(tmp_path, body, (0, 0), unit=unit).rejected[0].reason


def test_blocks_have_their_tags_and_their_reading_order(tmp_path):
    head = (
        '<Tags><OtherTag ID="t" LABEL="MainZone"/><OtherTag ID="l" LABEL="DefaultLine"/></Tags><ReadingOrder>'
        '<OrderedGroup><ElementRef REF="b"/><ElementRef REF="a"/></OrderedGroup></ReadingOrder>'
    )
    table = region(block(alto_line("2", BOXES[0])), 'ID="a" TYPE="table"', "ComposedBlock")
    result = read_alto(
        tmp_path, table + block(alto_line("1", BOXES[1], 'TAGREFS="l"'), 'ID="b" TAGREFS="t"'), head=head
    )
    assert [(sample.text, sample.region_type) for sample in result.kept] == [("1", "MainZone"), ("2", "table")]


def test_a_file_of_several_pages_goes_with_the_pages_of_its_tiff(tmp_path):
    other, [box] = scan(["another page"])
    turn = '</PrintSpace></Page><Page WIDTH="{1}" HEIGHT="{0}"><PrintSpace>'.format(*other.shape)
    body = block(alto_line(TEXTS[0], BOXES[0])) + turn + block(alto_line("another page", box))
    tiff = encoded(PAGE, "TIFF", save_all=True, append_images=[Image.fromarray(other)])
    kept = read(tmp_path, {"p.tif": tiff, "p.xml": alto(body, "p.tif", SIZE)}, format="alto", ink="dark").kept
    assert [(sample.page, sample.reading_order) for sample in kept] == [("p.tif/p1", 0), ("p.tif/p2", 0)]
    assert all(np.array_equal(crop(sample), written(sample.text)) for sample in kept)


def test_a_file_of_several_pages_without_a_tiff_stops(tmp_path):
    with pytest.raises(LakeError, match="describes 2 pages"):
        read_alto(tmp_path, "</PrintSpace></Page><Page><PrintSpace>")


def test_a_lost_scan_is_called_what_its_xml_calls_it(tmp_path):
    files = {"x.xml": alto(block(alto_line("a", BOXES[0])), "C:\\old\\lost.jpg", SIZE), "other.png": encoded(PAGE)}
    [lost] = read(tmp_path, files, format="alto", ink="dark").rejected
    assert lost.reason.startswith("its page `C:/old/lost.jpg` is missing")


def test_the_advice_for_a_scan_that_uses_12_of_its_16_bits_gives_its_lines(tmp_path):
    files = page_files({"1": TEXTS}, format="alto") | {"pages/1.png": encoded(PAGE.astype(np.uint16) * 17)}
    advice = pasted(examine(tmp_path, files, format="alto", ink="dark").said, "max_value")
    mended = examine(tmp_path, files, format="alto", ink="dark", **advice)
    assert advice == {"max_value": 4096} and not mended.said
    assert [text for text, _ in mended.samples] == TEXTS
