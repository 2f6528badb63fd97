"""A published dataset as pairs of files, an image and its text, which kraken, Calamari and Tesseract train on."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pyarrow.compute as pc

from hasy_lake.errors import LakeError
from hasy_lake.lake.manifest import sha256
from hasy_lake.releases.version import Version

log = logging.getLogger(__name__)

_OURS = re.compile(r"[\w-]*-[0-9a-f]{12}\.(png|gt\.txt)", re.ASCII)
"""The name of a file that an export has written."""
_SPLITS = ("train", "validation", "test")


def export(version: Version, config: str | None, folder: Path, force: bool) -> dict[Path, int]:
    """Write a PNG and a `.gt.txt` for each row, in a folder for each split. Return the number of rows in each folder.

    Without `force`, refuse to change or delete a file that is there. With it, the pairs of an earlier export are
    deleted, so that a row which has moved is never in both train and test. One shard is held at a time.
    """
    version.config(config)  # An unknown config is refused before anything is written.
    earlier = {file for split in _SPLITS for file in (folder / split).glob("*") if _OURS.fullmatch(file.name)}
    if earlier and not force:
        same = {file for file, data in _files(version, config, folder) if file in earlier and file.read_bytes() == data}
        if at_risk := earlier - same:
            cause = "it exists, and is not what this export would write"
            raise LakeError(cause, "Name another folder, or replace it with --force.", str(min(at_risk)))

    counts: Counter[Path] = Counter()
    broken = []
    for file, data in _files(version, config, folder):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        earlier.discard(file)
        if file.suffix == ".txt":
            counts[file.parent] += 1
            if b"\n" in data:
                broken.append(file)
    for file in earlier:
        file.unlink()
    if version.summary.spec.ink == "light":
        log.warning("The images are light on black, and most recognizers expect a dataset with `ink: dark`.")
    if broken:
        message = "Texts with a line break, which a recognizer of lines may refuse: %s, such as %s."
        log.warning(message, f"{len(broken):,}", broken[0])
    return counts


def _files(version: Version, config: str | None, folder: Path) -> Iterator[tuple[Path, bytes]]:
    target = version.target
    for split, shards in version.config(config).items():
        for shard in shards:
            rows = version.read(shard, ["id", "image", target.column])
            images = pc.struct_field(rows["image"], "bytes")
            for id, image, text in zip(rows["id"].to_pylist(), images, target.names_of(rows).to_pylist(), strict=True):
                stem = _stem(id)
                yield folder / split / f"{stem}.png", image.as_py()
                yield folder / split / f"{stem}.gt.txt", text.encode()


def _stem(id: str) -> str:
    """Name a row's files. The name has no dot, at which Calamari would cut it, and no space, at which `make` would.

    The hash tells apart ids that differ only in what is left out, or in letter case.
    """
    plain = re.sub(r"[^A-Za-z0-9_]+", "-", id)[-80:].strip("-")
    return f"{plain or 'row'}-{sha256(id.encode())[:12]}"
