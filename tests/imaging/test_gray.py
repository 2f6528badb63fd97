import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps

from hasy_lake.imaging.gray import BadSample, decode
from hasy_lake.imaging.stacked import decode_plain
from tests.support.files import encoded, noise

INK = np.array([[0, 255, 128], [255, 0, 0]], np.uint8)


def test_colour_follows_the_papers_formula():
    colours = np.array([[[255, 0, 0], [0, 255, 0], [0, 0, 255], [10, 200, 30]]], np.uint8)
    assert decode(encoded(colours), "dark").tolist() == [[76, 150, 29, 124]]


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_black_ink_on_nothing_equals_its_twin_on_white(mode):
    if mode == "P":
        image = Image.fromarray(INK).convert("P")
        image.putpalette([0] * 768)
        data = encoded(image, transparency=bytes(range(256)))
    else:
        data = encoded(np.dstack([np.zeros_like(INK)] * (len(mode) - 1) + [INK]))
    assert np.array_equal(decode(data, "dark"), 255 - INK)


def test_white_ink_on_nothing_equals_its_twin_on_black():
    assert np.array_equal(decode(encoded(np.dstack([np.full_like(INK, 255), INK])), "light"), INK)


@pytest.mark.parametrize("format", ["PNG", "TIFF", "PPM"])
def test_sixteen_bits_are_scaled(format):
    assert decode(encoded(np.array([[0, 32896, 65535]], np.uint16), format), "dark").tolist() == [[0, 128, 255]]


@pytest.mark.parametrize("format", ["JPEG", "TIFF", "PNG"])
def test_a_turned_photo_comes_out_upright(format):
    upright = np.zeros((32, 16), np.uint8)
    upright[:8, :8] = 255
    exif = Image.Exif()
    exif[0x0112] = 6
    assert np.array_equal(decode(encoded(np.rot90(upright), format, exif=exif), "light") > 127, upright > 127)


@pytest.mark.parametrize("exif", [b"Exif\0\0junk", b"Exif\0\0II*\0\x08\0\0\0\xff\xff\x12\x01"])
def test_damaged_exif_leaves_the_pixels_as_stored(exif):
    image = noise(1)[0]
    assert np.array_equal(decode(encoded(image, "JPEG", exif=exif), "dark"), decode(encoded(image, "JPEG"), "dark"))


@pytest.mark.parametrize("side", [15_000, 100_000])
def test_a_huge_image_is_refused_on_its_header(side):
    data = bytearray(encoded(INK))
    struct.pack_into(">II", data, 16, side, side)
    struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    with pytest.raises(BadSample, match="past the limit"):
        decode(bytes(data), "dark")


def test_a_sixteen_bit_tiff_whose_zero_is_white_is_not_a_negative():
    data = encoded(np.array([[65535, 32639, 0]], np.uint16), "TIFF", tiffinfo={262: 0})
    assert decode(data, "dark").tolist() == [[0, 128, 255]]


@given(st.lists(st.tuples(st.integers(1, 3), st.sampled_from([[0, 0, 0], [0, 1, 2], 0]), st.booleans()), max_size=8))
def test_pngs_decoded_together_have_the_pixels_that_pillow_gives_each(kinds):
    random, files = np.random.default_rng(0), []
    for height, channels, is_smooth in kinds:  # Smooth images get other filters.
        pixels = random.integers(0, 4 if is_smooth else 256, (5 * height, 7, 3)).cumsum(axis=0).astype(np.uint8)
        files.append(encoded(pixels[..., channels]))
    for file, image, (_, channels, _) in zip(files, decode_plain(files), kinds, strict=True):
        assert (
            image is None if channels == [0, 1, 2] else np.array_equal(image, Image.open(io.BytesIO(file)).convert("L"))
        )


@given(st.integers(0, 1 << 16))
def test_a_damaged_png_changes_no_other(place):
    files = list(map(encoded, images := noise(3, 8)))
    damaged = bytearray(files[1])
    damaged[place % (len(damaged) - 4)] ^= 1
    first, second, third = decode_plain([files[0], bytes(damaged), files[2]])
    assert second is None and np.array_equal([first, third], images[::2])


def test_a_tiff_of_32_bits_has_its_full_contrast():
    for white in (255, 65535):
        assert decode(encoded(np.array([[0, white]], np.int32), "TIFF"), "dark").tolist() == [[0, 255]]
    assert decode(encoded(np.array([[0, 4095]], np.uint16), "TIFF"), "dark", white=4095).tolist() == [[0, 255]]


def test_a_tiffs_thumbnail_is_passed_over():
    thumbnail = Image.new("L", (2, 2))
    thumbnail.encoderinfo = {"tiffinfo": {254: 1}}
    assert np.array_equal(decode(encoded(INK, "TIFF", save_all=True, append_images=[thumbnail]), "dark"), INK)


def test_avif_and_a_phones_large_photo_are_read():
    assert np.abs(decode(encoded(INK, "AVIF", quality=100), "dark").astype(int) - INK).max() < 8
    assert decode(encoded(Image.new("L", (8064, 6048), 200), "JPEG"), "dark").mean() == 200


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_exif_orientation_is_applied_as_pillow_applies_it(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    file = encoded(np.arange(6, dtype=np.uint8).reshape(2, 3), exif=exif)
    assert np.array_equal(decode(file, "dark"), ImageOps.exif_transpose(Image.open(io.BytesIO(file))))
