import csv
import io
import json
import re
from functools import partial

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
        ("a.png", "a.png.txt"),
        ("a.bin.png", "a.gt.txt"),
        ("a.1.JPG", "a.1.GT.TXT"),
        ("A.png", "a.gt.txt"),
        ("set/images/a.png", "set/labels/a.txt"),
        ("images/train/a.png", "ground_truth/train/a.txt"),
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


SPEECH = ['"Well, it', 'is late," she said.', '"Yes"', '"Go" or "stay"', '"', "5' 3\""]


def joined(rows, separator):
    return "".join(separator.join(row) + "\n" for row in rows)


def quoted(rows, separator, quoting=csv.QUOTE_MINIMAL):
    table = io.StringIO()
    csv.writer(table, delimiter=separator, quoting=quoting).writerows(rows)
    return table.getvalue()


def texts_in(folder, table, count):
    files = {f"{number}.png": IMAGE for number in range(count)} | {"t.txt": table}
    return list(texts(lines(folder, files, labels={"table": "t.txt"})).values())


@pytest.mark.parametrize("header", [[], [("file", "text")]], ids=["bare", "headed"])
@pytest.mark.parametrize(
    ("write", "separator"),
    [(joined, "\t"), (joined, "|"), (quoted, "\t"), (quoted, ","), (partial(quoted, quoting=csv.QUOTE_ALL), "\t")],
)
@pytest.mark.parametrize("written", [SPEECH, ['"Yes"', "no, never"]], ids=["speech", "one quotation"])
def test_quotes_in_texts_stay_whoever_wrote_the_table(tmp_path, header, write, separator, written):
    rows = [(f"{number}.png", text) for number, text in enumerate(written)]
    assert texts_in(tmp_path, write(header + rows, separator), len(rows)) == written


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ('file\ttext\n0\t"yes, sir"\n1\tno\n', ["yes, sir", "no"]),
        ('file,text\n0,"Go" or "stay"\n1,"yes, sir"\n', ['"Go" or "stay"', "yes, sir"]),
        ('file\ttext\n0\t"a\tb"\n1\t"Go" now\n', ["a\tb", '"Go" now']),
        ('0.png\t"a\tb"\n1.png\t"Go" now\n', ["a\tb", '"Go" now']),
        ('0 , and "so" on\n1 a|b\n', [', and "so" on', "a|b"]),
        ('0.png , "yes, sir"\n1.png,no\n', ["yes, sir", "no"]),
        ("0.png | one\n1.png | two\n", ["one", "two"]),
    ],
    ids=["Excel", "typed", "tab", "bare tab", "Kaldi", "spaced comma", "spaced bars"],
)
def test_other_tables_give_their_texts(tmp_path, table, expected):
    assert texts_in(tmp_path, table, 2) == expected


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ('file\ttext\n0\t"one\ntwo"\n', "spans lines"),
        ("0.png\tone\ttwo\n", "more columns"),
        ("0.png,one,ann\n1.png,two,ann\n2.png,six,bob\n", "each line has 3 columns"),
        ('{\n "0.png": "one"\n}', "one JSON object"),
        ('"yes, ""sir""",0.png\n', "no header"),
        ("bild\tinhalt\n0\tone\n", "no header"),
    ],
)
def test_a_table_whose_texts_are_in_doubt_stops(tmp_path, table, cause):
    with pytest.raises(LakeError, match=cause):
        texts_in(tmp_path, table, 1)


@pytest.mark.parametrize(
    ("id", "rest", "text"),
    [
        ("a01-000u-00", 'ok 154 19 408 746 1661 89 "|12|men|,', '" 12 men ,'),
        ("a01-000u-s00-00", "0 err 154 19 408 746 1661 89 A|MOVE", "A MOVE"),
        ("a01-000u-00-00", "ok 154 -1 -1 -1 -1 NP M Ps", "M Ps"),
        ("a01-000u-00-00", "ok 154 1 408 768 27 51 CD 12", "12"),
    ],
    ids=["lines", "sentences", "words", "words as documented"],
)
def test_iams_lists_give_texts_and_forms(tmp_path, id, rest, text):
    files = {f"a01/a01-000u/{id}.png": IMAGE, "iam.txt": f"#--- lines.txt ---#\n#\n{id} {rest}\n"}
    [sample] = lines(tmp_path, files, labels={"table": "iam.txt", "page_column": "form"}, columns="segmentation").kept
    assert (sample.text, sample.page) == (text, "a01-000u")
    assert json.loads(sample.columns) == {"segmentation": "err" if "err" in rest else "ok"}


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


@pytest.mark.parametrize("images", ["", "images/"])
def test_a_table_never_takes_an_image_of_a_folder_that_has_its_own(tmp_path, images):
    files = {f"{folder}/{images}{name}.png": IMAGE for folder, name in ("a2", "b1", "b2")}
    files |= {"a/t.csv": "file,text\n1.png,a one\n2.png,a two\n", "b/t.csv": "file,text\n2.png,b two\n"}
    result = lines(tmp_path, files, labels={"table": "*.csv"})
    assert texts(result) == {f"a/{images}2.png": "a two", f"b/{images}2.png": "b two"}
    assert reasons(result.rejected) == {
        "a/t.csv, line 2": "its image `1.png` is missing",
        f"b/{images}1.png": "it has no text",
    }


def test_the_table_of_a_split_means_the_images_of_that_split(tmp_path):
    files = {"train/1.png": IMAGE, "test/1.png": IMAGE, "train.csv": "1.png,one\n", "test.csv": "1.png,two\n"}
    assert texts(lines(tmp_path, files, labels={"table": "*.csv"})) == {"train/1.png": "one", "test/1.png": "two"}


@pytest.mark.parametrize("mark", ",;|")
def test_a_mark_at_the_end_of_a_text_is_not_dropped_as_padding(tmp_path, mark):
    with pytest.raises(LakeError, match="line 2 has 3 cells"):
        texts_in(tmp_path / "a", "file,text\n0.png,Dear sir,\n1.png,I write\n".replace(",", mark), 2)
    assert texts_in(tmp_path / "b", "file,text\n0.png,one,\n1.png,two,\n".replace(",", mark), 2) == ["one", "two"]
