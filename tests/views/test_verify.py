import json
import shutil

import pytest

from tests.support.running import tree


def test_verify_names_each_damaged_file(copy):
    assert "damaged  " not in copy.run("verify")
    raw, published = next(copy.folder.glob("lake/raw/wide/rows*")), next(copy.published("wide").glob("data/*/*"))
    raw.write_bytes(raw.read_bytes()[::-1])
    published.unlink()
    output = copy.refusal("verify")
    assert f"{raw}: its SHA-256 differs" in output and f"{published}: missing" in output
    assert "missing" in copy.refusal("verify", copy.published("wide"))
    assert "damaged  " not in copy.run("verify", "hasy")


@pytest.mark.parametrize("names", [[], ["wide"]])
def test_a_published_folder_that_is_gone_is_a_fault(copy, names):
    shutil.rmtree(copy.published("wide"))
    assert "published/wide/manifest.json: missing" in copy.refusal("verify", *names)


def miscounted(manifest):
    manifest["shards"][0]["rows"] += 1
    return manifest


@pytest.mark.parametrize("table", ["raw/wide", "splits/wide", "published/wide"])
@pytest.mark.parametrize(("damage", "shown"), [(miscounted, "the manifest says"), (lambda _: [1], "is damaged")])
def test_a_wrong_manifest_is_a_fault_that_a_build_mends(built, copy, table, damage, shown):
    (copy.folder / "lake" / table / "manifest.json").write_text(json.dumps(damage(copy.manifest(table))))
    assert shown in copy.refusal("verify")
    copy.build("wide")
    assert tree(copy.folder / "lake" / table) == tree(built.folder / "lake" / table)


def test_a_lake_is_verified_without_its_params(copy):
    (copy.folder / "params.yaml").unlink()
    assert copy.run("verify", "--lake", copy.folder / "lake").count("ok ") == 5 + 3 * 3
