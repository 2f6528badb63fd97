"""Finding the scan that a file of annotations means, among all the images of a source."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from urllib.parse import unquote

from hasy_lake.errors import LakeError
from hasy_lake.labels.naming import IMAGE_EXTENSIONS, split_named, split_of_folder
from hasy_lake.records.regions import PageLink

IMAGE = re.compile(rf"\.({IMAGE_EXTENSIONS}|jp2)$", re.IGNORECASE)
"""The ending of a scan. Libraries keep theirs as JPEG 2000."""
_ANY_IMAGE = re.compile(rf"\.({IMAGE_EXTENSIONS}|jp2|jxl|pdf)$", re.IGNORECASE)
_ROLE = re.compile(r"(jpeg)?images?|imgs?|scans?|jpe?g|png|tiff?|labels?|annotations?|pages?|(page)?xml|alto|txt")
"""The names of folders that say what kind of file they hold, and so tell no two collections apart."""
_IMAGES_FOLDER = re.compile(r"(^|/)(jpeg)?images/[^/]*$", re.IGNORECASE)
"""Where exports keep the scans, which may have the same names as their masks in another folder."""
_SPACING = re.compile(r"(?<=\D)[ _-]+|(?<!\d)0+(?=\d)")
"""What is typed in several ways in a folder's name, so that `Book 01` and `book_1` are one collection."""

_Collection = tuple[str, ...]


class PageIndex:
    """The paths of a source's scans, by their stems.

    Scans of different books may share a stem, and a scan may lie in a parent or a sibling of its annotations' folder.
    A folder's name that occurs both above scans and above annotations, such as `book1` or `train`, names a collection.
    Annotations are paired only with a scan of their own collection, so a missing scan is never taken from another.
    Folders that hold only scans or only annotations may have any names, unless they look like two collections.
    """

    def __init__(self, scans: Collection[str], annotations: Collection[str]) -> None:
        self._scans = frozenset(scans)
        self._scan_folders = _folder_names(scans)
        self._collections = self._scan_folders & _folder_names(annotations)
        with_both = _folders_above(scans) & _folders_above(annotations)
        self._shelves = {posixpath.dirname(folder) for folder in with_both if _names(f"{posixpath.basename(folder)}/")}
        """The folders in which a whole collection lies."""
        self._by_stem: defaultdict[str, defaultdict[_Collection, list[str]]] = defaultdict(_lists)
        for path in sorted(scans):
            self._by_stem[stem_of(path)][self._collection_of(path)].append(path)

    def beside(self, annotations: str, named: str | None = None) -> PageLink:
        """Return the scan of a file that describes one page. It has the name `named`, or else the file's own stem."""
        own = posixpath.splitext(annotations.rpartition("/")[2])[0]
        named = self._as_known(named or "")
        by_name = self._find(annotations, named, is_listing=False) if named else None
        if by_name and stem_of(named) == stem_of(own):
            return PageLink(by_name)
        by_stem = self._find(annotations, own, is_listing=False)
        if by_name and by_stem and by_name != by_stem:
            cause = f"it names the scan {by_name}, but its own name is that of {by_stem}"
            raise LakeError(cause, "Correct the scan's name in the file, or rename the file.")
        if found := by_name or by_stem:
            return PageLink(found)
        expected = named.rpartition("/")[2] if stem_of(named) == stem_of(own) else own
        return PageLink(posixpath.join(posixpath.dirname(annotations), expected), is_missing=True)

    def among(self, paths: Iterable[str]) -> PageLink | None:
        """Return the one scan among the files that are said to make up a page, or None if the source has none."""
        scans = sorted(self._scans.intersection(paths))
        if len(scans) > 1:
            raise _ambiguous("its page", scans[0], scans[1])
        return PageLink(scans[0]) if scans else None

    def listed(self, annotations: str, named: str) -> PageLink:
        """Return the scan that a file which describes many pages calls `named`."""
        named = self._as_known(named)
        if found := self._find(annotations, named, is_listing=True):
            return PageLink(found)
        return PageLink(posixpath.join(posixpath.dirname(annotations), named.lstrip("./")), is_missing=True)

    def _as_known(self, named: str) -> str:
        """Return a name as a path. Its escapes, such as `%20`, are undone only if a scan is called so without them."""
        path = _as_path(named)
        if stem_of(path) in self._by_stem:
            return path
        unescaped = _as_path(unquote(path))
        return unescaped if stem_of(unescaped) in self._by_stem else path

    def _find(self, annotations: str, named: str, is_listing: bool) -> str | None:
        folder = posixpath.dirname(annotations)
        while True:
            if (path := posixpath.normpath(posixpath.join(folder, named))) in self._scans:
                return path
            # A path with folders may start at any folder above. A bare name there could be another collection's.
            if not folder or "/" not in named:
                break
            folder = posixpath.dirname(folder)

        collection = self._collection_of(annotations)
        namesakes = self._by_stem.get(stem_of(named)) or _lists()
        candidates = namesakes.get(collection, [])
        if not is_listing:
            candidates = [path for path in candidates if not self._are_apart(annotations, path)]
        elif not candidates:
            candidates = [path for key, paths in namesakes.items() if set(collection) <= set(key) for path in paths]
        # The name's own last folder rules out the scans of other folders, if the source has one of that name.
        if (stated := set(_names(named)[-1:])) and stated <= self._scan_folders:
            candidates = [path for path in candidates if stated <= set(_names(path))]
        if len(candidates) < 2:
            return candidates[0] if candidates else None
        likeness = {path: _likeness(path, annotations, named) for path in candidates}
        first, second, *_ = sorted(candidates, key=likeness.__getitem__, reverse=True)
        if likeness[first] == likeness[second]:
            raise _ambiguous(f"its page `{named}`", first, second)
        return first

    def _collection_of(self, path: str) -> _Collection:
        """Return the collections that a file is in. Their order counts, as in `1/2` and `2/1`, but not a split's."""
        names = dict.fromkeys(name for name in _names(path) if name in self._collections)
        return tuple(sorted(names, key=lambda name: split_of_folder(name) is None))

    def _are_apart(self, annotations: str, scan: str) -> bool:
        """Return whether two files lie in different collections, of which one lacks its scans and one its annotations.

        Their folders then differ only in a number, as `book1` and `book2` do, or lie beside a whole collection.
        """
        ours, theirs = set(_names(annotations)), set(_names(scan))
        if _unnumbered(ours - theirs) & _unnumbered(theirs - ours):
            return True
        steps = annotations.split("/"), scan.split("/")
        shared = _shared_steps(*steps)
        are_named = all(_names("/".join(path[shared : shared + 2])) for path in steps)
        return are_named and ours != theirs and "/".join(steps[0][:shared]) in self._shelves


def _ambiguous(page: str, first: str, second: str) -> LakeError:
    fix = "Remove one of those, or name the page with its folder and its extension."
    if word := word_apart(first, second):
        fix += f" `scans: '{word}'` takes only the scans with that word in their path."
    return LakeError(f"{page} could be {first} or {second}", fix)


def word_apart(path: str, other: str) -> str | None:
    """Return a word of `path` that `other` lacks, by which a setting can choose between their kinds."""
    return next((word for word in re.findall(r"[^\W_]+", path) if word.lower() not in other.lower()), None)


def _lists() -> defaultdict[_Collection, list[str]]:
    return defaultdict(list)


def _likeness(scan: str, annotations: str, named: str) -> tuple[int, ...]:
    """Return how well a scan fits, by the name that it was given, then by its folder, and then by its split."""
    plain_scan = scan if IMAGE.search(named) else IMAGE.sub("", scan)
    same_end = _shared_steps(plain_scan.casefold().split("/")[::-1], named.casefold().split("/")[::-1])
    same_start = _shared_steps(scan.split("/")[:-1], annotations.split("/")[:-1])
    is_beside = posixpath.dirname(scan) == posixpath.dirname(annotations)
    same_split = split_named(annotations.rpartition("/")[2]) in _names(scan)
    same_case = plain_scan.rpartition("/")[2] == named.rpartition("/")[2]
    return same_end, same_split, same_start, is_beside, same_case, _IMAGES_FOLDER.search(scan) is not None


def _shared_steps(first: list[str], second: list[str]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((count for count, (one, other) in pairs if one != other), min(len(first), len(second)))


def _as_path(named: str) -> str:
    return unicodedata.normalize("NFC", named.strip()).replace("\\", "/")


def stem_of(path: str) -> str:
    """Return a scan's name without its folder, extension or letter case, any of which may be written otherwise."""
    return _ANY_IMAGE.sub("", path.rpartition("/")[2]).casefold()


def _names(path: str) -> list[str]:
    """Return the names of the folders above a file that could name a collection. A split has one name for all."""
    names = [split_of_folder(name) or name.casefold() for name in path.split("/")[:-1]]
    return [_SPACING.sub("", name) for name in names if not _ROLE.fullmatch(name)]


def _unnumbered(names: Iterable[str]) -> set[str]:
    return {re.sub(r"\d+", "0", name) for name in names}


def _folders_above(paths: Iterable[str]) -> set[str]:
    folders = (folder.split("/") for folder in set(map(posixpath.dirname, paths)))
    return {"/".join(steps[: depth + 1]) for steps in folders for depth in range(len(steps))}


def _folder_names(paths: Iterable[str]) -> set[str]:
    return {name for folder in set(map(posixpath.dirname, paths)) for name in _names(f"{folder}/")}
