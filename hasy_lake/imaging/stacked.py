"""Small, plain PNGs decoded together, as one tall image. A decoder takes longer to start than to read one of them."""

import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from hasy_lake.imaging.gray import Pixels

# Up to 128 pixels a side, 8-bit gray or RGB, and nothing but one chunk of pixels between the header and the end.
_PLAIN = re.compile(
    rb"(\x89PNG\r\n\x1a\n\0\0\0\rIHDR(?:\0\0\0[\x01-\x80]){2}\x08[\0\x02]\0\0\0.{4})(.{4})(IDAT.*)(.{4})\0{4}IEND.{4}",
    re.DOTALL,
)


def decode_plain(files: Sequence[bytes]) -> list[Pixels | None]:
    """None for a file that is not plain, gray and whole. `gray.decode` reads that, or says what is wrong with it."""
    images: list[Pixels | None] = [None] * len(files)
    alike: defaultdict[bytes, dict[int, bytes]] = defaultdict(dict)
    for place, file in enumerate(files):
        if found := _PLAIN.fullmatch(file):
            header, length, chunk, checksum = found.groups()
            if len(chunk) == int.from_bytes(length) + 4 and zlib.crc32(chunk) == int.from_bytes(checksum):
                alike[header][place] = chunk[4:]
    for header, streams in alike.items():
        for place, image in zip(streams, _decode(header, list(streams.values())), strict=False):
            images[place] = image
    return images


def _decode(header: bytes, streams: list[bytes]) -> Sequence[Pixels | None]:
    width, height, channels = header[19], header[23], 1 + header[25]
    line = 1 + width * channels
    inflaters = [zlib.decompressobj() for _ in streams]
    try:
        lines = [
            inflater.decompress(data, height * line + 1) for inflater, data in zip(inflaters, streams, strict=True)
        ]
    except zlib.error:
        return []
    is_whole = all(inflater.eof for inflater in inflaters) and set(map(len, lines)) == {height * line}
    if not is_whole or _chunk(header[12:-4]) != header[8:]:
        return []
    # A line may be coded against the one above, which for an image's first line is taken as black.
    stack = bytes(line).join([b"", *lines])
    if max(stack[::line]) > 4:  # No such filter.
        return []
    tall = header[12:20] + (len(streams) * (height + 1)).to_bytes(4) + header[24:-4]
    file = header[:8] + _chunk(tall) + _chunk(b"IDAT" + zlib.compress(stack, 0)) + _chunk(b"IEND")
    pixels: Any = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_UNCHANGED)
    first, *others = (plane.reshape(len(streams), height + 1, width)[:, 1:] for plane in cv2.split(pixels))
    # OpenCV and Pillow round a colour's gray differently, so colour is left to Pillow.
    is_gray = np.all([(first == other).all(axis=(1, 2)) for other in others or [first]], axis=0)
    return [image if gray else None for image, gray in zip(first, is_gray, strict=True)]


def _chunk(content: bytes) -> bytes:
    return (len(content) - 4).to_bytes(4) + content + zlib.crc32(content).to_bytes(4)
