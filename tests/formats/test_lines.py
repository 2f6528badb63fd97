import json
import re

import numpy as np
import pytest

from hasy_lake.errors import LakeError
from tests.support.files import encoded
from tests.support.lines import line_files, written
from tests.support.reading import read

IMAGE = encoded(written("any"))


def lines(folder, members, **settings):
    return read(folder, members, format="lines", ink="dark", **settings)


def texts(assembly):
    return {sample.name: sample.text for sample in assembly.kept}


def reasons(records):
    return {record.origin: record.reason for record in records}


def test_each_image_gets_the_text_beside_it_and_never_another_folders(tmp_path):
    files = line_files({"train/1": "one", "test/1": "two", "test/2": "three"})
    del files["lines/test/1.gt.txt"], files["lines/test/2.png"]
    result = lines(tmp_path, files | {"lines/train/2.png": IMAGE})
    [sample] = result.kept
    assert (sample.name, sample.text, sample.split, sample.label) == ("train/1.png", "one", "train", None)
    assert np.array_equal(sample.data, files["lines/train/1.png"])
    assert reasons(result.rejected) == {
        "lines/test/1.png": "it has no text",
        "lines/train/2.png": "it has no text",
        "lines/test/2.gt.txt": "no image has its name",
    }


@pytest.mark.parametrize(
    ("image", "text"),
    [
        ("a.png", "a.txt"),
        ("a.bin.png", "a.gt.txt"),
        ("a.1.JPG", "a.1.GT.TXT"),
        ("A.png", "a.gt.txt"),
        ("set/images/a.png", "set/labels/a.txt"),
    ],
)
def test_the_usual_names_of_a_pair_meet(tmp_path, image, text):
    result = lines(tmp_path, {image: IMAGE, text: "word"})
    assert list(texts(result).values()) == ["word"] and not result.rejected and not result.ignored


@pytest.mark.parametrize(
    ("stored", "text"),
    [
        ("\ufeff cafe\u0301  au-\r\n\r\n", "caf\u00e9  au-"),
        ("شيء 12\n", "شيء 12"),
        ("1.0", "1.0"),
        ("\ufb01n \u00b2", "\ufb01n \u00b2"),
    ],
)
def test_a_text_is_composed_and_stripped_and_no_more(tmp_path, stored, text):
    assert texts(lines(tmp_path, {"a.png": IMAGE, "a.gt.txt": stored})) == {"a.png": text}


@pytest.mark.parametrize(
    ("stored", "reason"),
    [
        ("café".encode("latin-1"), "not UTF-8"),
        ("cafe".encode("utf-16-le"), "not UTF-8"),
        ("one\ntwo", "several lines"),
        ("a" * 70_000, "past the limit"),
        (" \n", "it has no text"),
    ],
    ids=["latin-1", "utf-16", "paragraph", "huge", "blank"],
)
def test_an_unusable_text_file_makes_its_image_a_reject(tmp_path, stored, reason):
    result = lines(tmp_path, {"a.png": IMAGE, "a.txt": stored})
    assert [reason in sample.reason for sample in result.rejected] == [True] and not result.kept


def test_text_files_that_are_no_transcriptions_are_ignored(tmp_path):
    others = {"a.txt": "what a program read", "README.txt": "Lines.", "manifest.txt": "a.png\nb.png\n"}
    result = lines(tmp_path, {"a.png": IMAGE, "a.gt.txt": "truth"} | others)
    assert texts(result) == {"a.png": "truth"} and not result.rejected
    assert reasons(result.ignored).keys() == others.keys()


def test_two_images_of_one_text_stop_with_advice_that_works(tmp_path):
    files = {"a.bin.png": IMAGE, "a.nrm.png": IMAGE, "a.gt.txt": "one", "b.nrm.png": IMAGE, "b.gt.txt": "two"}
    with pytest.raises(LakeError, match=r"could be a\.bin\.png or a\.nrm\.png") as refusal:
        lines(tmp_path, files)
    result = lines(tmp_path, files, only=re.search("only: '(.*)'", refusal.value.fix)[1])
    assert texts(result) == {"a.bin.png": "one"} and not result.rejected and len(result.ignored) == 3


TEXTS = {"img/a.png": '1.0, he said; "NA"', "img/b.png": "007"}


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("metadata.csv", 'file_name,label,text\nimg/a.png,x,"1.0, he said; ""NA"""\nimg/b.png,y,007\n'),
        ("lines.tsv", 'image\ttranscription\na\t1.0, he said; "NA"\nb\t007\n'),
        ("gt.txt", 'img/a.png\t1.0, he said; "NA"\nimg/b.png\t007\n'),
        ("gt.txt", 'img/a.png 1.0, he said; "NA"\r\nimg/b.png 007\r\n'),
        ("gt.csv", 'img/a.png,"1.0, he said; ""NA"""\nimg/b.png,007\n'),
        ("metadata.jsonl", "\n".join(json.dumps({"file_name": file, "text": text}) for file, text in TEXTS.items())),
    ],
)
def test_a_table_gives_the_texts_as_they_are_written(tmp_path, name, table):
    files = dict.fromkeys(TEXTS, IMAGE) | {name: table}
    assert texts(lines(tmp_path, files, labels={"table": name}, top_folders=0)) == TEXTS


def test_a_line_of_a_table_whose_image_is_lost_is_a_reject(tmp_path):
    table = "file,text\na/1.png,one\nb/1.png,two\nb/2.png,three\nb/3.png,\n"
    result = lines(tmp_path, {"a/1.png": IMAGE, "b/3.png": IMAGE, "t.csv": table}, labels={"table": "t.csv"})
    assert texts(result) == {"a/1.png": "one"}
    assert reasons(result.rejected) == {
        "t.csv, line 3": "its image `b/1.png` is missing",
        "t.csv, line 4": "its image `b/2.png` is missing",
        "b/3.png": "it has no text",
    }


def test_pages_and_writers_come_from_names_or_from_columns(tmp_path):
    pattern = r"(?P<page>(?P<writer>w\d)_\d+)_l"
    [named] = lines(tmp_path, line_files({"w1_07_l3": "one"}), labels={"pattern": pattern}, private=False).kept
    table = {"t.csv": "file,text,sheet,writer,year\na.png,one,w1_07,w1,1850\n", "a.png": IMAGE}
    [listed] = lines(tmp_path, table, labels={"table": "t.csv", "page_column": "sheet"}, columns=["year"]).kept
    assert (named.page, named.writer) == (listed.page, listed.writer) == ("w1_07", "w1")
    assert json.loads(listed.columns) == {"year": "1850"}
