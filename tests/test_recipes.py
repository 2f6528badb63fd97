"""docs/recipes.md, run on small files in the shape of the real ones, and on the real ones where they are at hand."""

import contextlib
import csv
import re
import shlex
import shutil
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

from hasy_lake.yamltext import parse_yaml
from tests.support.files import encoded, hasy_layout, lines, put, tarred
from tests.support.layouts import digit_set, mnist, urdu
from tests.support.running import Bench, own

PAGE = (Path(__file__).parents[1] / "docs/recipes.md").read_text()


def block(language):
    return re.search(f"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def stand_ins(folder):
    members, names = hasy_layout(600)[0], [r"\alpha", r"\beta", r"\Sigma", r"\sum", *(f"s{n}" for n in range(106))]
    paths = sorted(path for path in members if path.endswith(".png"))
    members["symbols.csv"] = lines([["symbol_id", "latex"], *enumerate(names)])
    members["hasy-data-labels.csv"] = lines([["path", "symbol_id"], *([p, n % 110] for n, p in enumerate(paths))])
    errata = lines([["id", "suggested"], [Path(paths[0]).stem, r"\beta"], [Path(paths[1]).stem, ""]])
    put(folder, {"hasy.tar": tarred(members), "errata.csv": errata})
    put(folder / "mnist", mnist(digit_set(40, seed=1), digit_set(20, seed=2)))
    put(folder / "urdu", urdu(digit_set(40, seed=3), digit_set(20, seed=3)))
    sources = {name: {"path": name + ".tar" * (name == "hasy"), "partial": True} for name in ("hasy", "mnist", "urdu")}
    return sources, {"hasy": {"sources": "hasy"}, "mnist-mix": {"sources": ["mnist", "urdu"]}}


def real(folder, request):
    """Start from a copy of the lake of released files, so that only the recipes' own datasets have to be built."""
    released = request.getfixturevalue("real_lake")
    shutil.copytree(released.folder / "lake", folder / "lake")
    shutil.copy(request.getfixturevalue("real_data") / "hasy/errata.csv", folder)
    params = parse_yaml((released.folder / "params.yaml").read_bytes())
    return params["sources"], {name: params["datasets"][name] for name in ("hasy", "mnist-mix")}


@pytest.fixture(scope="module", params=["stand_ins", pytest.param("real", marks=pytest.mark.xdist_group("real-data"))])
def lake(request, spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipes")
    sources, datasets = real(folder, request) if request.param == "real" else stand_ins(folder)
    images, digits = digit_set(100, seed=4)
    table = [["file", "label", "pupil"], *([f"{n}.png", digit, f"p{n // 10}"] for n, digit in enumerate(digits))]
    put(folder / "class", {f"{n}.png": encoded(image) for n, image in enumerate(images)} | {"t.csv": lines(table)})
    sources["class"] = own("class", labels={"table": "t.csv", "writer_column": "pupil"})
    bench = Bench(folder).configure(sources, datasets | parse_yaml(block("yaml").encode())["datasets"])
    bench.build()
    return bench


def rows(lake, name):
    splits = lake.load(name)
    frames = [
        data.remove_columns("image")
        .to_pandas()
        .assign(split=split, name=data.features["label"].int2str(data["label"][:]))
        for split, data in splits.items()
    ]
    return pd.concat(frames).set_index("id")


def test_the_questions_are_answered(lake, capsys):
    with contextlib.chdir(lake.folder):
        outputs = [lake.run(*shlex.split(line)[1:]) for line in block("sh").splitlines()]
        exec(block("python"), found := {})
    mix = rows(lake, "mnist-mix")
    tested = ((mix["language"] == "Urdu") & (mix["split"] == "test")).sum()
    assert re.search(rf"Urdu +{tested}\n", outputs[0])
    assert len(pd.read_csv(lake.folder / "leaked.csv")) == rows(lake, "hasy")["leaked"].sum()
    assert sorted(found["rows"]["id"]) == sorted(mix.index) and "hasy_100" in capsys.readouterr().out


def test_the_cuts_of_the_mix_have_the_rows_that_pandas_finds(lake):
    mix = rows(lake, "mnist-mix")
    is_urdu, clean = mix["language"] == "Urdu", rows(lake, "urdu-clean")
    groups = mix[is_urdu].groupby("duplicate_group")["split"].min()  # `test` sorts first.
    lost = groups.index.difference(clean["duplicate_group"])
    assert len(lost) <= 3 and clean.set_index("duplicate_group")["split"].sort_index().equals(groups.drop(lost))
    assert list(clean["name"]) == list(map(str, clean["digit"])) and not clean["leaked"].any()

    sizes = Counter(zip(mix["name"], mix["split"], strict=True))
    balanced = rows(lake, "balanced")
    limited = {key: min(count, {"train": 200, "test": 50}[key[1]]) for key, count in sizes.items()}
    assert Counter(zip(balanced["name"], balanced["split"], strict=True)) == limited

    unseen = rows(lake, "unseen-urdu").loc[mix.index]
    assert (unseen["split"] == "test").equals(is_urdu) and list(unseen["label"]) == list(mix["digit"])


def test_the_cuts_of_hasy_have_the_rows_that_pandas_finds(lake):
    hasy, top = rows(lake, "hasy"), rows(lake, "hasy-100")
    assert list(top["name"].value_counts()) == list(hasy["name"].value_counts()[:100])
    assert top[["name", "fold"]].equals(hasy.loc[top.index, ["name", "fold"]])

    greek = hasy["name"].replace(r"\sum", r"\Sigma")
    assert dict(rows(lake, "greek")["name"]) == dict(greek[greek.isin([r"\alpha", r"\beta", r"\Sigma"])])

    errata = {f"hasy/{line['id']}": line["suggested"] for line in csv.DictReader((lake.folder / "errata.csv").open())}
    dropped = [id for id, suggested in errata.items() if not suggested]
    errata = {id: suggested for id, suggested in errata.items() if suggested}
    hasy, fixed = hasy.drop(dropped), rows(lake, "hasy-fixed")
    assert len(fixed) == len(hasy) and len(dropped) == 1
    fixed = fixed.loc[hasy.index]
    assert dict(fixed["name"][fixed["name"] != hasy["name"]]) == errata and fixed["given_label"].equals(hasy["label"])


def test_our_own_collection_is_split_by_writer(lake):
    ours = rows(lake, "ours")
    assert dict(ours.groupby("split")["writer"].nunique()) == {"train": 7, "validation": 1, "test": 2}
    assert "Digits by our pupils." in (lake.published("ours") / "README.md").read_text()
