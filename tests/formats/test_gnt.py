import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hasy_lake.errors import LakeError
from tests.support.containers import gnt
from tests.support.files import noise, put
from tests.support.reading import pixels, read

WIDE = noise(1, 9)[0, :5]
FILE = gnt([WIDE, WIDE.T], "啊A")


def test_a_record_is_a_character_and_its_file_is_the_writer(tmp_path):
    # The first code is GB2312's first character, the second is ASCII, and the third is only in GBK.
    records = [struct.pack("<I", 16) + code + b"\3\0\2\0" + bytes(range(6)) for code in (b"\xb0\xa1", b"7\0", b"\x81@")]
    kept = read(tmp_path, {"1001-c.gnt": b"".join(records)}, format="gnt").kept
    assert [(sample.label, sample.writer) for sample in kept] == [("啊", "1001-c"), ("7", "1001-c"), ("丂", "1001-c")]
    assert pixels(kept[0]).tolist() == [[0, 1, 2], [3, 4, 5]]


@pytest.mark.parametrize(
    ("train", "test"), [("HWDB1.1trn_gnt", "HWDB1.1tst_gnt"), ("Gnt1.0TrainPart1", "Gnt1.0Test"), ("train", "test")]
)
def test_the_released_folders_give_the_splits(tmp_path, train, test):
    kept = read(tmp_path, {f"{train}/1.gnt": FILE, f"{test}/2.gnt": FILE}, format="gnt").kept
    assert {(sample.writer, sample.split) for sample in kept} == {("1", "train"), ("2", "test")}


def test_a_code_that_is_no_character_is_a_reject(tmp_path):
    assembly = read(tmp_path, {"1.gnt": FILE[:4] + b"\xff\xff" + FILE[6:]}, format="gnt")
    assert [sample.reason for sample in assembly.rejected] == ["its code FFFF is no character of GBK"]
    assert np.array_equal(pixels(assembly.kept[0]), WIDE.T)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(0, len(FILE) - 1).filter(lambda end: end != len(FILE) // 2))
def test_a_file_that_ends_within_a_record_is_refused(tmp_path_factory, end):
    with pytest.raises(LakeError, match="truncated"):
        read(tmp_path_factory.mktemp("gnt"), {"1.gnt": FILE[:end]}, format="gnt")


def test_a_record_of_the_wrong_size_is_refused(tmp_path):
    with pytest.raises(LakeError, match="record 0 has 56 bytes for 9 x 5"):
        read(tmp_path, {"1.gnt": b"\x38" + FILE[1:]}, format="gnt")


def test_numbered_writers_stay_in_the_ids_and_named_ones_do_not(bench):
    names = {"a": ("1001-c", "1002-c"), "b": ("alice", "bogdan")}
    paths = [f"{source}/{name}.gnt" for source in names for name in names[source]]
    put(bench.folder, {path: gnt(noise(4, seed=seed), "一二一二") for seed, path in enumerate(paths)})
    bench.configure({source: {"path": source, "format": "gnt"} for source in names}).build()
    ids = set(bench.rows())
    assert "a/1001-c/00003" in ids and len(ids) == 16 and "alice" not in str(ids)
