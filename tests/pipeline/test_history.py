"""Whatever was built before, a build gives the files of a cold one.

Each seed makes every kind of edit once, in an order and with values of its own. A cold build is most of the
time, so one follows every second edit. HASY_LAKE_SEEDS=20 tries more seeds, and has one follow every edit.
"""

import os
import random
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from tests.support.batches import in_batches, shards_in
from tests.support.files import encoded, noise, put, zipped
from tests.support.running import Bench, own, tree

SEEDS = int(os.environ.get("HASY_LAKE_SEEDS", 1))


@dataclass
class Workspace:
    """One source of loose images and archives, a dataset of it, and two datasets that are cut from that in a line."""

    bench: Bench
    draw: random.Random
    name: str = "first"
    source: dict = field(default_factory=lambda: own("images", labels={"folders": -1}))
    split: dict = field(default_factory=lambda: {"stable": True})
    whole: dict = field(default_factory=lambda: {"size": 8})
    middle: dict = field(default_factory=lambda: {"from": "whole", "classes": ["a", "b", "c"]})
    last: dict = field(default_factory=lambda: {"from": "middle", "classes": ["a", "b"]})

    def configure(self):
        datasets = {"whole": self.whole | {"sources": [self.name]}, "middle": self.middle, "last": self.last}
        return self.bench.configure({self.name: self.source}, datasets, split=self.split)

    def image(self, label):
        """An image of one class. Class `d` is in `whole` alone, and `c` does not reach `last`."""
        return self.draw.choice(sorted(self.bench.folder.glob(f"images/train/{label}/[0-9]*")))

    def pixels(self):
        return encoded(noise(1, seed=self.draw.randrange(10**6))[0])

    def add_image(self, path):
        put(self.bench.folder, {path: self.pixels()})

    def add_archive(self):
        members = {f"train/{label}/0.png": self.pixels() for label in "abcd"} | {"notes.txt": "Scanned on Monday"}
        put(self.bench.folder, {f"images/week-{self.draw.randrange(10**6)}.zip": zipped(members)})

    def replace_image_by_another(self):
        removed = self.image(self.draw.choice("abcd"))
        removed.unlink()
        self.add_image(f"{removed.relative_to(self.bench.folder).with_suffix('')}0.png")

    def redraw_image_and_keep_its_time(self):
        file = self.image(self.draw.choice("abcd"))
        before = file.stat()
        file.write_bytes(self.pixels())
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    def copy_image_to_another_class(self):
        """Make a duplicate in another batch and another split, which changes the flags of a row that is not edited."""
        shutil.copy(self.image("a"), self.bench.folder / f"images/test/{self.draw.choice('bcd')}/3.png")

    def rename_source(self):
        self.name = self.draw.choice(["second", "third"])

    def change_source(self):
        changes = [
            {"ink": "dark"},
            {"resplit": True},
            {"title": "Mine"},
            {"license": "CC0-1.0"},
            {"rename": {"d": "e"}},
        ]
        self.source |= self.draw.choice(changes)

    def change_split(self):
        self.split |= self.draw.choice([{"seed": 1}, {"seed": 2}, {"test_share": 0.4}, {"stable": False}])

    def change_whole(self):
        changes = [
            {"size": 12},
            {"recipe": "center"},
            {"keep": ["original"]},
            {"audit": {"max_blank": 1}},
        ]
        self.whole |= self.draw.choice(changes)

    def change_middle(self):
        changes = [
            {"drop": ["duplicates"]},
            {"per_class": 4},
            {"where": "length(id) > 3"},
            {"split": {"test_share": 0.5}},
        ]
        self.middle |= self.draw.choice(changes)

    def correct_rows_that_the_last_dataset_lacks(self):
        self.middle["corrections"] = {"path": "corrections.csv", "credit": "Someone", "apply": True}
        lines = "".join(f"train/c/fixed-{number},drop\n" for number in range(self.draw.randint(1, 2)))
        put(self.bench.folder, {"corrections.csv": f"id,suggested\n{lines}".encode()})

    def lose_a_stored_file(self):
        tables = ["raw/" + self.name, "normalized/whole", "splits/middle", "published/whole", "published/last"]
        files = (self.bench.folder / "lake" / self.draw.choice(tables)).rglob("*.*")
        self.draw.choice(sorted(files)).unlink()


SMALL_EDITS = [
    Workspace.add_archive,
    Workspace.replace_image_by_another,
    Workspace.redraw_image_and_keep_its_time,
    Workspace.copy_image_to_another_class,
]
EDITS = [
    *SMALL_EDITS,
    Workspace.rename_source,
    Workspace.change_source,
    Workspace.change_split,
    Workspace.change_whole,
    Workspace.change_middle,
    Workspace.correct_rows_that_the_last_dataset_lacks,
    Workspace.lose_a_stored_file,
]


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_build_after_any_edits_equals_a_cold_build(bench, seed, monkeypatch):
    in_batches(monkeypatch, batch_bytes=20_000)
    workspace, lake = Workspace(bench, random.Random(seed)), bench.folder / "lake"
    for label in "abcd":
        for name in ("train/{}/0", "train/{}/1", "train/{}/2", "train/{}/fixed-0", "train/{}/fixed-1", "test/{}/3"):
            workspace.add_image(f"images/{name.format(label)}.png")
    workspace.add_archive()
    workspace.add_archive()
    workspace.configure().build()

    for number, edit in enumerate(workspace.draw.sample(EDITS, len(EDITS))):
        tables = [lake / "raw" / workspace.name, lake / "normalized/whole", lake / "published/whole"]
        before = list(map(shards_in, tables))
        edit(workspace)
        workspace.configure().build()
        # A split that is not stable may move rows of every batch.
        if edit in SMALL_EDITS and workspace.split["stable"]:
            for table, shards in zip(tables, before, strict=True):
                assert shards & shards_in(table) and shards != shards_in(table), (edit.__name__, table)
        if number % 2 and SEEDS == 1:
            continue
        bench.build("--lake", cold := bench.folder / f"cold-{number}")
        # The lake keeps the tables of a source that has left the params, so only those of a cold build are compared.
        for table in filter(Path.is_dir, cold.glob("[!.]*/*")):
            assert tree(lake / table.relative_to(cold)) == tree(table), (edit.__name__, table)
        assert tree(lake / "stamps") == tree(cold / "stamps"), edit.__name__
