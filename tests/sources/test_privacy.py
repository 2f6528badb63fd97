"""Nothing that is published of a private source depends on its names, so no reader can test a guess at one."""

import hashlib
import json

import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL.PngImagePlugin import PngInfo

from hasy_lake.records.record import Kind, Record
from hasy_lake.sources.privacy import writer_in_path
from tests.support.files import encoded, hasy_layout, inkml, lines, noise, put, tarred, zipped
from tests.support.pages import page
from tests.support.running import Bench, own, tree

# The second list has another order and other lengths.
NAMES = ["alice", "bogdan", "carlos", "dagmar"], ["zoltan", "yasmin-amira", "xenia", "wilhelmina"]
OPEN = {"license": "CC-BY-4.0"}
CREDIT = {"path": "fix.csv", "credit": "A reader"}


def scans(people, seed):
    """Each scan with its writer, label and number. Its metadata names the writer. All writers share one image."""
    images = noise(6 * len(people), seed=seed)
    images[4::6] = images[5::6] = images[4]
    for n, image in enumerate(images):
        (info := PngInfo()).add_text("Author", person := people[n // 6])
        yield person, n % 2, n % 6, encoded(image, pnginfo=info)


def drawings(people):
    """Each has its writer and label. They are small, so their usual extent decides how large each is drawn."""
    for n, stroke in enumerate(np.random.default_rng(0).random((6 * len(people), 5, 2)).round(3).tolist()):
        yield people[n // 6], n % 2, stroke


def collection(folder, people):
    """A private source of each kind."""
    listed = {f"{person}/{n}.png": (label, person, data) for person, label, n, data in scans(people, 1)}
    table = [["file", "label", "writer"], *([file, label, person] for file, (label, person, _) in listed.items())]
    files = {f"table/{file}": data for file, (*_, data) in listed.items()} | {"table/labels.csv": lines(table)}
    files |= {f"names/{person}_{label}_{n}.png": data for person, label, n, data in scans(people, 2)}
    files["folders.zip"] = zipped({f"{person}/{label}/{n}.png": data for person, label, n, data in scans(people, 3)})
    files |= {f"hands/{person}/{n}.png": data for person, _, n, data in scans(people, 4)}
    files |= {f"forms/{people[n]}.png": page(seed=n, rows=6, columns=4).png() for n in range(2)}
    for n, (person, label, stroke) in enumerate(drawings(people)):
        files[f"ink/{person}{n}.inkml"] = inkml(
            [", ".join(f"{x} {y}" for x, y in stroke)], [(label, [0])], writer=person
        )
        line = json.dumps({"label": label, "writer": person, "strokes": [stroke]})
        files[f"pen/{person}.jsonl"] = files.get(f"pen/{person}.jsonl", "") + line + "\n"
    files[f"{people[0]}.tar"] = tarred(hasy_layout()[0])
    files["fix.csv"] = f"id,suggested\ntable/{people[1]}/0.png,1\n"

    form = {"grid": {"rows": 6, "columns": 4}, "labels": {"by": "row", "cycle": list(range(6))}}
    sources = {
        "table": own("table", labels={"table": "labels.csv"}, split_by="writer"),
        "names": own("names", labels={"pattern": r"(?P<writer>.+)_(?P<label>\d)_"}, split_by="writer"),
        "folders": own("folders.zip", labels={"pattern": r"(?P<writer>[^/]+)/(?P<label>\d)/"}),
        "hands": own("hands", private=True, rename=dict(zip(people, ["left", "right", "left", None], strict=True))),
        "forms": {"path": "forms", "format": "sheets", **form},
        "ink": {"path": "ink", "format": "inkml"},
        "pen": {"path": "pen", "format": "strokes", "sets": {"all": {"images": "*.jsonl"}}},
        "pairs": {"path": f"{people[0]}.tar", "format": "hasy", "private": True},
    }
    datasets = {
        "mine": {"sources": list(sources), "corrections": CREDIT},
        "cut": {"from": "mine", "folds": 3, "split": {"by": "writer"}, "drop": "duplicates"},
    }
    bench = Bench(put(folder, files)).configure({name: each | OPEN for name, each in sources.items()}, datasets)
    return bench, bench.build()


@pytest.fixture(scope="module")
def twins(tmp_path_factory, spark):
    """Two lakes of the same handwriting under different names, each with what its build printed."""
    return [collection(tmp_path_factory.mktemp("private"), people) for people in NAMES]


def names_in(files, people):
    return {(path, name) for path, data in files.items() for name in people if name.encode() in path.encode() + data}


def with_values(folder):
    """Each file, and for Parquet, which is compressed, its values as well."""
    values = {f"{file} values": str(pq.read_table(file).to_pylist()).encode() for file in folder.rglob("*.parquet")}
    return tree(folder) | values


def test_collections_that_differ_only_in_names_publish_the_same_bytes(twins):
    first, second = (tree(bench.folder / "lake/published") for bench, _ in twins)
    assert sorted(first) == sorted(second)
    assert [path for path in first if first[path] != second[path]] == []


def test_they_push_the_same_bytes(twins, hub):
    def pushed(bench):
        bench.run("push", "mine", "user/twin")
        return hub.repos.pop("user/twin").files()

    first, second = (pushed(bench) for bench, _ in twins)
    assert first == second and "manifest.json" in first and not names_in(first, NAMES[0])


@pytest.mark.xdist_group("keras")
def test_a_pushed_model_holds_no_name_and_no_checksum_of_the_files(bench, hub):
    put(bench.folder / "a", {f"{person}_{label}_{n}.png": data for person, label, n, data in scans(NAMES[0], 2)})
    bench.configure({"a": own("a", labels={"pattern": r"(?P<writer>.+)_(?P<label>\d)_"}) | OPEN}).build()
    bench.run("train", "mine", "--model", "2-layer", "--epochs", 1, "--out", bench.folder / "model")
    bench.run("push-model", bench.folder / "model", "user/model")
    files = hub.repos["user/model"].files()
    copy = bench.manifest("published/mine")["facts"]["sources"]["a"]["copy_read"]
    assert json.loads(files["manifest.json"])["facts"]["trained_on"][0]["copies"] == {"a": copy["digest"]}
    of_files = bench.manifest("raw/a")["provenance"]["inputs"]["files"]
    assert copy["by_rows"] and not names_in(files, [*NAMES[0], of_files])


def test_no_published_byte_or_value_holds_a_name(twins):
    lake = twins[0][0].folder / "lake"
    assert not names_in(with_values(lake / "published"), NAMES[0])
    assert {name for _, name in names_in(with_values(lake / "raw"), NAMES[0])} == set(NAMES[0])


def test_identical_images_keep_ids_of_their_own(twins):
    rows = [row for row in twins[0][0].rows().values() if row["source"] == "table"]
    assert len(rows) == 24 and len({row["duplicate_group"] for row in rows}) == 17
    assert len({(row["writer"], row["split"]) for row in rows}) == 4


def test_a_source_that_is_found_to_be_private_says_so_and_can_be_opened(twins, bench):
    warned = [line.split()[1] for line in twins[0][1].splitlines() if "`private: false`" in line]
    assert sorted(warned) == ["ink:", "pen:", "table:"]
    source = own(str(twins[0][0].folder / "table"), labels={"table": "labels.csv"}, private=False)
    assert "private" not in bench.configure({"d": source}).build().replace(str(bench.folder), "")
    assert bench.rows()["d/alice/0.png"]["writer"] == "d/w0"


def test_a_table_of_writers_keeps_its_ids_and_publishes_no_checksum(tmp_path, spark):
    published = []
    for people in NAMES:
        found = list(scans(people, 1))
        table = [["file", "label", "writer"], *([f"{n}.png", s[1], s[0]] for n, s in enumerate(found))]
        files = {f"a/{n}.png": scan[3] for n, scan in enumerate(found)} | {"a/labels.csv": lines(table)}
        bench = Bench(put(tmp_path / people[0], files)).configure({"a": own("a", labels={"table": "labels.csv"})})
        bench.build()
        published.append(tree(bench.published()))
    assert published[0] == published[1] and "a/23.png" in bench.rows()


def test_corrections_with_the_ids_that_were_made_from_names_still_apply(bench):
    files = {f"{person}_{label}_{n}.png": data for person, label, n, data in scans(NAMES[0], 2)}
    # The last two are among eight copies of one image.
    listed = ["alice_0_0.png", "carlos_0_4.png", "dagmar_1_5.png"]
    old = [hashlib.sha256(name.encode() + b"\0" + files[name]).hexdigest()[:20] for name in listed]
    put(bench.folder / "a", files)
    put(bench.folder, {"fix.csv": f"id,given,suggested\na/{old[0]},0,1\n{old[1]},0,1\na/{old[2]},1,drop"})
    source = own("a", labels={"pattern": r"(?P<writer>.+)_(?P<label>\d)_"})
    datasets = {
        "mine": {"sources": "a", "corrections": CREDIT},
        "fixed": {"from": "mine", "corrections": CREDIT | {"apply": True}},
    }
    bench.configure({"a": source}, datasets).build()

    raw = pq.read_table([str(file) for file in (bench.folder / "lake/raw/a").glob("rows-*")]).to_pylist()
    ids = [next(row["id"] for row in raw if row["origin"] == name) for name in listed]
    rows, fixed = bench.rows(), bench.rows("fixed")
    assert {id for id, row in rows.items() if row["suggested_label"] == 1} == set(ids[:2])
    assert {id for id, row in fixed.items() if row["label"] != row["given_label"]} == set(ids[:2])
    assert rows.keys() - fixed.keys() == {ids[2]}
    assert not names_in(with_values(bench.folder / "lake/published"), old)
    assert ids[0] in bench.run("explain", old[0])


@pytest.mark.parametrize(
    ("writer", "origin", "expected"),
    [
        ("alice", "Alice/0.png", "surely"),
        ("José Pérez", "scans.zip/perez_jose_03.png", "surely"),
        ("Alice Smith", "alicesmith3.jsonl#12", "surely"),
        ("王芳", "王芳的作业/1.png", "surely"),
        ("Alice Smith", "alice/0.png", "perhaps"),
        ("7", "w007/a.png", "perhaps"),
        ("12", "all.jsonl#12", None),
        ("ann", "annotations/1.png", None),
        ("Mark", "question_mark/1.png", None),
        ("test", "test/1.png", None),
        ("user 3", "user_uploads/1.png", None),
    ],
)
def test_a_writer_is_found_in_a_path_however_it_is_spelt(writer, origin, expected):
    assert writer_in_path(Record(Kind.SAMPLE, "", "", origin, label="question mark", writer=writer)) == expected


@pytest.mark.parametrize(
    ("writer", "origin"),
    [
        ("Alice Smith", "asmith/2.png"),
        ("Carla Jones", "jonescarla/2.png"),
        ("Jörg", "Joerg/3.png"),
        ("alice", "myalice1s.png"),
        ("alice", "scanalicesheet1.png"),
    ],
)
def test_a_name_that_is_run_into_other_letters_or_respelt_counts_too(writer, origin):
    assert writer_in_path(Record(Kind.SAMPLE, "", "", origin, writer=writer))
