"""Every form of every source gives upright, light-on-black digits with the right labels and splits."""

from collections import Counter

import numpy as np
import pytest

from hasy_lake.catalog import entries
from hasy_lake.formats.core.assemble import assemble
from hasy_lake.formats.core.classes import class_names
from hasy_lake.formats.core.encoded import Encoded
from hasy_lake.formats.core.reader import choose
from hasy_lake.imaging.recipes import Recipe
from hasy_lake.steps.inputs import find_inputs
from hasy_lake.steps.project import Project, readers
from tests.support.files import hasy_layout, put, tarred
from tests.support.forms import FORMS, digit_set
from tests.support.running import Bench

SETS = digit_set(20, seed=1), digit_set(10, seed=2)


def read_source(folder, name, files):
    put(folder / "copy", files)
    Bench(folder).configure({name: {"path": f"copy/{next(iter(files))}" if len(files) == 1 else "copy"}})
    project = Project.load(folder / "params.yaml")
    parts = find_inputs(project.sources[name], project.lake).parts()
    reader = choose(readers(project.sources[name]), parts)
    return reader, assemble((record for part in parts for record in reader.scan(part)), reader)


@pytest.mark.parametrize(("name", "number"), [(name, n) for name, forms in FORMS.items() for n in range(len(forms))])
def test_a_form_reads_as_the_digits_that_were_written(tmp_path, name, number):
    write, splits = FORMS[name][number]
    reader, assembly = read_source(tmp_path, name, write(*SETS))
    assert reader.format == entries.source_entry(name).all_forms[number]["format"] and not assembly.rejected

    def seen(image):
        return None if reader.format == "strokes" else (image > 127).tobytes()

    names, recipe = class_names(assembly.tables), Recipe("resize", 28, "light")
    found = Counter(
        (s.split, names.get(s.label, s.label), seen(Encoded.of(s).normalized(reader.ink, reader.transposed, recipe)))
        for s in assembly.kept
    )
    assert found == Counter(
        (split, str(digit), seen(image))
        for split, (images, digits) in zip(splits, SETS, strict=False)
        for image, digit in zip(images, digits, strict=True)
    )


def test_hasys_one_form_reads(tmp_path):
    members, pixels = hasy_layout()
    _, assembly = read_source(tmp_path, "hasy", {"HASYv2.tar.bz2": tarred(members, "bz2")})
    assert np.array_equal([Encoded.of(sample).gray("dark") for sample in assembly.kept], pixels)


def test_no_form_in_the_catalogue_goes_untested():
    tested = {name: len(forms) for name, forms in FORMS.items()} | {"hasy": 1}
    assert tested == {name: len(entries.source_entry(name).all_forms) for name in entries.names("sources")}


def test_the_mixs_sources_add_up_to_the_papers_table():
    rows = [entries.source_entry(name).total_rows for name in entries.dataset_entry("mnist-mix").complete]
    assert (len(rows), sum(rows)) == (13, 494_610 + 107_158)


def test_banglalekhas_names_are_concealed(tmp_path):
    _, assembly = read_source(tmp_path, "banglalekha", FORMS["banglalekha"][0][0](*SETS))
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
