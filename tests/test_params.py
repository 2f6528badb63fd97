from pathlib import Path

import pytest

from hasy_lake.errors import LakeError
from hasy_lake.pipeline.project import Project

OWN = "path: x, format: images, ink: dark"


def load(tmp_path, text):
    (tmp_path / "params.yaml").write_text(text)
    return Project.load(tmp_path / "params.yaml")


@pytest.mark.parametrize(
    ("text", "named", "offered"),
    [
        ("sorces: {}", "sorces", "`sources`"),
        ("sources: {hasy: {partal: true}}", "partal", "`partial`"),
        ("sources: {hasy: {}}\nsplit: {sead: 1}", "sead", "`seed`"),
        ("sources: {hasy: {}}\ndatasets: {a: {sources: [hasy], szie: 8}}", "szie", "`size`"),
        ("sources: {mine: {path: x, fromat: images, ink: dark}}", "fromat", "`format`"),
        ("sources: {mine: {path: x, format: images, inc: dark}}", "inc", "`ink`"),
        (f"sources: {{mine: {{{OWN}, labels: {{patern: x}}}}}}", "patern", "`pattern`"),
        ("sources: {mine: {path: x, format: imgs, ink: dark}}", "imgs", "`images`"),
        ("sources: {mnsit: {}}", "mnsit", "`mnist`"),
        ("sources: {hasy: {}}\ndatasets: {a: {sources: [hsay]}}", "hsay", "`hasy`"),
    ],
)
def test_a_misspelling_is_named_with_the_nearest_valid_word(tmp_path, text, named, offered):
    with pytest.raises(LakeError) as error:
        load(tmp_path, text)
    assert named in str(error.value) and offered in str(error.value) and "params.yaml" in str(error.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sources: {mine: {path: x, format: images}}", "sources.mine.ink"),
        ("sources: {hasy: {max_rejected: 5}}", "max_rejected.*but it is 5"),
        (
            "sources: {hasy: {}}\ndatasets: {a: {sources: [hasy], corrections: x.csv}}",
            "corrections: it should be a block of keys and their values, but it is 'x.csv'",
        ),
        ("sources: {'../up': {}}", "not a usable name"),
        ("sources: {hasy: {}, hasy: {}}", "duplicate key"),
        ("sources: [", "not valid YAML"),
        ("", "sources"),
    ],
)
def test_unusable_settings_are_refused(tmp_path, text, message):
    with pytest.raises(LakeError, match=message):
        load(tmp_path, text)


def test_yaml_is_read_as_dvc_reads_it(tmp_path):
    source = load(tmp_path, f"sources: {{mine: {{{OWN}, language: no, max_rejected: 1e-3}}}}").sources["mine"]
    assert (source.about.language, source.params.max_rejected) == ("no", 0.001)


def test_paths_start_at_the_params_file(tmp_path):
    project = load(tmp_path, f"lake: out\nsources: {{mine: {{{OWN}}}}}")
    assert (project.lake.root.path, project.sources["mine"].path.path) == (f"{tmp_path}/out", f"{tmp_path}/x")


def test_the_repository_names_only_sources_that_can_be_downloaded():
    project = Project.load(Path(__file__).parents[1] / "params.yaml")
    assert {"hasy", "mnist", "mnist-mix"} <= set(project.datasets)
    assert all(source.downloads for source in project.sources.values())


def test_a_label_is_kept_as_it_was_typed(tmp_path):
    text = f"sources: {{mine: {{{OWN}, max_rejected: 0.10, rename: {{01: 007, 1.10: 2, true: no}}}}}}"
    source = load(tmp_path, text).sources["mine"]
    assert source.layouts[0]["rename"] == {"01": "007", "1.10": 2, "true": "no"} and source.params.max_rejected == 0.1


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ALIASES, "past the limit"),
        ("sources: &a {b: *a}", "past the limit"),
        ("sources: " + "[" * 2000, "past the limit"),
        ("sources:\n\xa0\xa0hasy: {}", "line 2 has a no-break space"),
        ("sources:\n  hasy:\xa0{}", "line 2 has a no-break space"),
        ("sources: {hasy: {}}\nbanana: 1", "`banana`; the keys are"),
    ],
    ids=["aliases", "circle", "brackets", "indent", "colon", "far"],
)
def test_a_file_that_cannot_be_meant_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(LakeError, match=message):
        load(tmp_path, text)
