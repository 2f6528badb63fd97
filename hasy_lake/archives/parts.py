"""Dividing a source's files into parts, each of which one task reads."""

import hashlib
import math
from collections.abc import Iterator, Mapping

from hasy_lake.archives.members import COMPRESSION_SUFFIX, Part, head_of, is_hidden, is_litter, is_zip, reading
from hasy_lake.archives.streams import COMPRESSED, Decompressed
from hasy_lake.storage import Listing, Location

PART_BYTES = 16 << 20
PART_FILES = 10_000


def parts_of(folder: Location, listing: Listing, alone: bool) -> list[Part]:
    """Divide a source's files among tasks, leaving out the compressed copies of other files."""
    skipped = listing.skipped | dict(_compressed_copies(folder, listing.sizes))
    return divide(folder, {name: size for name, size in listing.sizes.items() if name not in skipped}, skipped, alone)


def divide(folder: Location, sizes: Mapping[str, int], skipped: Mapping[str, str], alone: bool) -> list[Part]:
    """Divide the files in `sizes` among tasks, with one more part that accounts for the `skipped` files.

    Small files go together, a large zip is sliced, and any other large file is streamed by one task.
    """
    parts = [Part((), alone, skipped=tuple(skipped.items()))] if skipped else []
    batch: list[tuple[str, Location]] = []
    batch_bytes = 0
    for name, size in sizes.items():
        file = (name, folder / name)
        if size >= PART_BYTES:
            can_slice = is_zip(folder / name) and not (is_litter(name) or is_hidden(name))
            slices = math.ceil(size / PART_BYTES) if can_slice else 1
            parts += [Part((file,), alone, (index, slices)) for index in range(slices)]
            continue
        batch.append(file)
        batch_bytes += size
        if batch_bytes >= PART_BYTES or len(batch) >= PART_FILES:
            parts.append(Part(tuple(batch), alone))
            batch, batch_bytes = [], 0
    return [*parts, Part(tuple(batch), alone)] if batch else parts


def _compressed_copies(folder: Location, sizes: Mapping[str, int]) -> Iterator[tuple[str, str]]:
    """Yield each compressed file whose content lies unpacked beside it, with the reason for skipping it.

    `gunzip --keep` and torchvision leave such pairs.
    """
    for name in sizes:
        plain_name = COMPRESSION_SUFFIX.sub("", name)
        if plain_name == name or plain_name not in sizes:
            continue
        with reading(name), (folder / name).open() as stream:
            head = head_of(stream)
            if not head.startswith(COMPRESSED):
                continue
            with Decompressed(stream, head) as content:
                content.limited = not plain_name.lower().endswith(".tar")
                if hashlib.file_digest(content, "sha256").hexdigest() == (folder / plain_name).sha256():
                    yield name, "a packed copy of the file beside it"
