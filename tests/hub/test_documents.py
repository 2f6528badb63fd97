import contextlib
import json
import re

import mlcroissant
import numpy as np
import pytest
from datasets import get_dataset_config_names
from huggingface_hub import DatasetCard

from hasy_lake.hub import markup
from tests.support.lakes import DATASETS, SOURCES, TITLE


@pytest.mark.parametrize("name", DATASETS)
def test_the_cards_examples_run(built, name, capsys):
    examples = re.findall(r"```python\n(.*?)```", (built.published(name) / "README.md").read_text(), re.DOTALL)
    for example in examples:
        with contextlib.chdir(built.folder):
            exec(example, {})
    assert len(capsys.readouterr().out.splitlines()) == len(examples) > 0


def test_the_mix_has_a_config_for_each_language_and_source(built):
    names = get_dataset_config_names(str(built.published("mnist-mix")))
    assert names == ["default", "english", "swedish", "thai", "mnist", "ardis"]


def test_users_text_stays_text_in_the_card(built):
    card = DatasetCard.load(built.published("wide") / "README.md")
    assert (card.data.pretty_name, card.data.license) == (TITLE, "cc-by-4.0")
    assert "<b>" not in card.text and r"\| \*x\*" in card.text


@pytest.mark.parametrize("name", DATASETS)
def test_croissant_validates_and_gives_every_row(built, name):
    dataset, rows = mlcroissant.Dataset(built.published(name) / "croissant.json"), built.rows(name)
    names = {record["labels/label"]: record["labels/name"] for record in dataset.records("labels")}
    records = {record["rows/id"].decode(): record for record in dataset.records("rows")}
    assert records.keys() == rows.keys()
    for id, record in records.items():
        row = rows[id]
        assert np.asarray(record["rows/image"]).tobytes() == row["image"]
        assert names[record["rows/label"]] == row["name"]
        assert record["rows/split"].decode() == (f"fold-{row['fold']}" if "fold" in row else row["split"])


def test_mixed_terms_get_a_licence_file_and_languages_their_codes(built):
    folder = built.published("mnist-mix")
    card = DatasetCard.load(folder / "README.md").data
    assert (card.license, card.license_link, card.language) == ("other", "LICENSE", ["en", "sv", "th"])
    assert re.fullmatch(r"[a-z0-9.-]+", card.license_name) and "For research only" in (folder / "LICENSE").read_text()
    assert not (built.published("hasy") / "LICENSE").exists()


def test_croissant_names_the_home_the_maker_the_date_and_the_licence(built):
    found = json.loads((built.published("hasy") / "croissant.json").read_text())
    assert (found["url"], found["datePublished"]) == ("https://zenodo.org/records/259444", "2017")
    assert "Martin Thoma" in found["creator"][0]["name"] and found["license"] == [
        "https://spdx.org/licenses/ODbL-1.0.html"
    ]


def test_croissant_gives_the_verification_pairs(built):
    pairs = mlcroissant.Dataset(built.published("hasy") / "croissant.json").records("verification-v3")
    assert [pair["verification-v3/is_same"] for pair in pairs] == [True, False]


def lacking_in(file):
    issues = mlcroissant.Dataset(file).metadata.ctx.issues
    assert not issues.errors
    return {name for name in ("url", "creator", "datePublished") if f"schema.org/{name}" in str(issues.warnings)}


def test_a_push_gives_croissant_its_address_and_names_the_settings_for_the_rest(copy, hub, tmp_path):
    def pushed():
        output = copy.run("push", "wide", "user/wide")
        (tmp_path / "croissant.json").write_bytes(text := hub.repos["user/wide"].files()["croissant.json"])
        return output, json.loads(text)

    output, found = pushed()
    assert found["url"].endswith("/datasets/user/wide") and not {"creator", "datePublished"} & set(found)
    assert "datePublished" in lacking_in(tmp_path / "croissant.json")
    assert (
        "`credit: WHO MADE IT` under `sources.wide`" in output and "`date: YYYY-MM-DD` under `datasets.wide`" in output
    )

    wide = DATASETS["wide"] | {"date": "2024-05-01", "repo": "user/wide"}
    copy.configure({"wide": SOURCES["wide"] | {"credit": "A lab"}}, {"wide": wide}).build()
    output, found = pushed()
    assert "Croissant requires" not in output and not lacking_in(tmp_path / "croissant.json")
    assert (found["url"], found["creator"][0]["name"]) == ("https://huggingface.co/datasets/user/wide", "A lab")


def test_a_mix_takes_neither_its_home_nor_its_date_from_some_of_its_sources(copy):
    copy.configure(SOURCES, {"mine": {"sources": ["mnist", "thai"]}}).build()
    assert not {"url", "datePublished"} & set(json.loads((copy.published() / "croissant.json").read_text()))


def test_a_text_that_starts_with_a_number_of_any_length_opens_no_list():
    assert [markup._as_text(text) for text in ("1. a", "2019) b", "a 1. c")] == [r"1\. a", r"2019\) b", "a 1. c"]
