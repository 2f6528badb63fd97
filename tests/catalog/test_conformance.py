"""Every layout of every source gives upright, light-on-black digits with the right labels and splits."""

from collections import Counter

import numpy as np
import pytest

from hasy_lake.catalog import entries
from hasy_lake.imaging.recipes import Recipe
from hasy_lake.imaging.strokes import parse
from hasy_lake.labels.classes import class_names
from hasy_lake.pipeline import source_files
from hasy_lake.pipeline.project import Project, readers
from hasy_lake.records.encoded import Encoded
from hasy_lake.sources.assemble import assemble
from hasy_lake.sources.layouts import choose_reader
from hasy_lake.sources.scan import scan
from tests.support.files import hasy_layout, inkml, put, tarred, zipped
from tests.support.layouts import LAYOUTS, digit_set
from tests.support.running import Bench

SETS = digit_set(20, seed=1), digit_set(10, seed=2)


def read_source(folder, name, files):
    put(folder / "copy", files)
    Bench(folder).configure({name: {"path": f"copy/{next(iter(files))}" if len(files) == 1 else "copy"}})
    project = Project.load(folder / "params.yaml")
    parts = source_files.parts(source_files.sample_files(project.sources[name], project.lake))
    reader = choose_reader(readers(project.sources[name]), parts)
    return reader, assemble((record for part in parts for record in scan(part, reader)), reader)


@pytest.mark.parametrize(
    ("name", "number"), [(name, n) for name, layouts in LAYOUTS.items() for n in range(len(layouts))]
)
def test_a_layout_reads_as_the_digits_that_were_written(tmp_path, name, number):
    write, splits = LAYOUTS[name][number]
    reader, assembly = read_source(tmp_path, name, write(*SETS))
    assert reader.format == entries.source_entry(name).all_layouts[number]["format"] and not assembly.rejected

    def seen(sample):
        if reader.format == "inkml":
            return round(parse(sample.data).extent * 100, 6)
        if reader.has_strokes:  # The columns that its bar covers.
            ink = Encoded.of(sample).normalized("dark", False, Recipe("resize", 32, "light"))
            return tuple(np.flatnonzero(ink.any(axis=0))[[0, -1]])
        return (
            Encoded.of(sample).normalized(reader.ink, reader.transposed, Recipe("resize", 28, "light")) > 127
        ).tobytes()

    def written(image, digit):
        if reader.format == "inkml":
            return 10.5 + digit
        half = (10.5 + digit) / 2 if reader.format == "strokes" else 5.5 + digit
        return (int(16 - half), int(16 + half)) if reader.has_strokes else (image > 127).tobytes()

    names = class_names(assembly.tables)
    assert Counter((s.split, names.get(s.label, s.label), seen(s)) for s in assembly.kept) == Counter(
        (split, str(digit), written(image, digit))
        for split, (images, digits) in zip(splits, SETS, strict=False)
        for image, digit in zip(images, digits, strict=True)
    )


def test_hasys_one_layout_reads(tmp_path):
    members, pixels = hasy_layout()
    _, assembly = read_source(tmp_path, "hasy", {"HASYv2.tar.bz2": tarred(members, "bz2")})
    assert np.array_equal([Encoded.of(sample).gray("dark") for sample in assembly.kept], pixels)


def test_the_one_layout_of_crohmes_expressions_reads(tmp_path):
    folders = {"TrainINKML/HAMEX": "train", "TestINKMLGT": "validation", "TestEM2014GT": "test", "TestINKML": None}
    files = {f"CROHME/{folder}/0.inkml": inkml(["0 0, 9 9"], truth=f"${split}$") for folder, split in folders.items()}
    _, assembly = read_source(tmp_path, "crohme-expressions", {"crohme.zip": zipped(files)})
    assert {sample.text: sample.split for sample in assembly.kept} == {f"${s}$": s for s in folders.values() if s}


def test_no_layout_in_the_catalogue_goes_untested():
    tested = {name: len(layouts) for name, layouts in LAYOUTS.items()} | {"hasy": 1, "crohme-expressions": 1}
    assert tested == {name: len(entries.source_entry(name).all_layouts) for name in entries.names("sources")}


def test_the_mixs_sources_add_up_to_the_papers_table():
    rows = [entries.source_entry(name).total_rows for name in entries.dataset_entry("mnist-mix").complete]
    assert (len(rows), sum(rows)) == (13, 494_610 + 107_158)


def test_banglalekhas_names_are_concealed(tmp_path):
    _, assembly = read_source(tmp_path, "banglalekha", LAYOUTS["banglalekha"][0][0](*SETS))
    assert not any("0916_" in sample.name for sample in assembly.kept)
    assert len({sample.writer for sample in assembly.kept}) == 3


def test_a_manual_source_says_where_to_get_it_and_where_to_put_it(tmp_path):
    message = Bench(tmp_path).configure({"banglalekha": {}}).refusal()
    assert "data.mendeley.com" in message and "banglalekha: {path: FILE}" in message


def test_sources_lists_terms_and_status(tmp_path):
    bench = Bench(tmp_path).configure({"urdu": {"path": "gone"}})
    listed = {line.split()[0]: line for line in bench.run("sources").splitlines() if line}
    assert set(entries.names("sources")) <= set(listed)
    assert "forbidden" in listed["ardis"] and "manual" in listed["isi-bangla"] and "missing" in listed["urdu"]
    assert "may not be redistributed" in bench.run("sources", "ardis")
