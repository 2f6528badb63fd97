import bz2
import gzip
import lzma
import struct
import tarfile

import indexed_bzip2
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hasy_lake.archives.members import Part, reading, walk
from hasy_lake.errors import LakeError
from hasy_lake.storage import Location
from tests.support.files import noise, rarred, tarred, zipped

MEMBERS = {"a/one.bin": b"1" * 700, "ก é/two.bin": noise(100).tobytes(), "three.bin": b""}
PACKERS = {
    "zip": zipped,
    "rar": rarred,
    "tar": tarred,
    "tar.gz": lambda members: gzip.compress(tarred(members)),
    "tar.bz2": lambda members: bz2.compress(tarred(members)),
    "tar.xz": lambda members: lzma.compress(tarred(members)),
    "tar.zst": lambda members: pa.compress(tarred(members), "zstd", asbytes=True),
    "gzip in zip": lambda members: zipped({f"{name}.gz": gzip.compress(data) for name, data in members.items()}),
}
PACKED = {kind: pack(MEMBERS) for kind, pack in PACKERS.items()}


def unpack(folder, data, name="download", share=(0, 1)):
    (folder / name).write_bytes(data)
    found = {}
    for member in walk(Part(((name, Location(str(folder / name))),), True, share)):
        with reading(member.origin):
            found[member.path] = member.stream.read()
    return found


@pytest.mark.parametrize("kind", PACKED)
def test_a_container_is_known_by_its_content(tmp_path, kind):
    assert unpack(tmp_path, PACKED[kind]) == MEMBERS


def test_an_archive_in_an_archive_is_a_folder_of_its_name(tmp_path):
    nested = tarred({"train.zip": zipped({"3/a.bin": b"x"}), "test.tar.gz": tarred({"b.bin": b"y"}, "gz")}, "bz2")
    assert unpack(tmp_path, nested) == {"train/3/a.bin": b"x", "test/b.bin": b"y"}


def test_the_slices_of_a_zip_hold_each_member_once(tmp_path):
    slices = [unpack(tmp_path, PACKED["zip"], share=(index, 2)) for index in range(2)]
    assert slices[0] | slices[1] == MEMBERS and len(slices[0]) + len(slices[1]) == 3


@given(kind=st.sampled_from(sorted(PACKED)), share=st.floats(0, 0.999))
def test_a_cut_archive_is_refused_or_has_lost_only_padding(tmp_path_factory, kind, share):
    cut = PACKED[kind][: int(len(PACKED[kind]) * share)]
    try:
        assert unpack(tmp_path_factory.mktemp("cut"), cut, "data.tar") == MEMBERS
    except LakeError as error:
        assert error.file.startswith("data.tar")


@given(st.dictionaries(st.text("ab é", min_size=1).map(lambda name: name * 9), st.integers(0, 3000), min_size=1))
def test_a_tar_of_plain_and_other_headers_gives_every_member(tmp_path_factory, sizes):
    members = {name: (name.encode() * size)[:size] for name, size in sizes.items()}
    for compression in ("", "gz"):
        assert unpack(tmp_path_factory.mktemp("tar"), tarred(members, compression)) == members


def test_a_bzip2_tar_that_is_damaged_where_a_block_starts_is_refused(tmp_path):
    (tmp_path / "whole").write_bytes(packed := bz2.compress(tarred({"a": noise(400).tobytes(), "b": b"2"}), 1))
    with indexed_bzip2.open(str(tmp_path / "whole")) as blocks:
        starts = [bit // 8 + 2 for bit in blocks.block_offsets()][:-2]
    assert len(starts) > 2
    for start in starts:
        for damaged in (packed[:start], packed[:start] + bytes([packed[start] ^ 4]) + packed[start + 1 :]):
            with pytest.raises(LakeError, match="truncated or damaged"):
                unpack(tmp_path, damaged)


def test_a_tar_cut_between_two_members_is_refused(tmp_path):
    with pytest.raises(LakeError, match="truncated"):
        unpack(tmp_path, PACKED["tar"][: 512 + 1024])


def test_a_corrupt_header_is_not_taken_for_the_end_of_a_tar(tmp_path):
    damaged = bytearray(tarred({"a": b"1", "b": b"2"}))
    damaged[1024] ^= 1
    with pytest.raises(LakeError, match="corrupt"):
        unpack(tmp_path, damaged)


@pytest.mark.parametrize("name", ["../a.png", "b/../../a.png", "/etc/a.png", "C:\\a.png", "..\\a.png"])
@pytest.mark.parametrize("pack", [zipped, tarred])
def test_a_member_outside_the_archive_is_refused(tmp_path, pack, name):
    with pytest.raises(LakeError, match="outside"):
        unpack(tmp_path, pack({name: b"x"}))


def test_a_huge_member_is_refused_on_its_stated_size(tmp_path):
    info = tarfile.TarInfo("huge.bin")
    info.size = 5 << 30
    with pytest.raises(LakeError, match="past the limit"):
        unpack(tmp_path, info.tobuf() + bytes(1024))


def test_a_gzip_file_is_measured_as_it_expands(tmp_path, monkeypatch):
    monkeypatch.setattr("hasy_lake.archives.streams.MAX_MEMBER_BYTES", 1 << 20)
    with pytest.raises(LakeError, match="past the limit"):
        unpack(tmp_path, gzip.compress(bytes(8 << 20)))


def test_endless_nesting_is_refused(tmp_path):
    data = b"x"
    for _ in range(8):
        data = zipped({"a.zip": data})
    with pytest.raises(LakeError, match="nested"):
        unpack(tmp_path, data)


def test_an_encrypted_zip_is_named_as_such(tmp_path):
    data = bytearray(zipped({"a": b"x"}))
    struct.pack_into("<H", data, data.index(b"PK\x01\x02") + 8, 1)
    with pytest.raises(LakeError, match="encrypted"):
        unpack(tmp_path, data)
