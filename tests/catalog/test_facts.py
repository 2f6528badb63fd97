"""What the catalogue says of single sources is what a build of them does."""

import json
import uuid

from hasy_lake import formats
from hasy_lake.archives.members import Part
from hasy_lake.sources.assemble import assemble
from hasy_lake.sources.layouts import choose_reader
from hasy_lake.sources.scan import scan
from hasy_lake.storage import Location
from tests.support.files import encoded, put
from tests.support.layouts import digit_set

OLD = [f"sample:legacy-detexify-db:{number}" for number in range(12)]
IDS = [OLD[0], "sample:local:2026-05-14:a", *OLD[1:]]
RECORDINGS = [
    {"id": id, "symbolId": f"latex:{n % 2}", "strokes": [[{"x": 0, "y": 0}, {"x": 1, "y": (n + 0.37) / 13.1}]]}
    for n, id in enumerate(IDS)
]
DETEXIFY = {
    "symbols.json": json.dumps({"symbols": [{"id": f"latex:{n}", "command": f"c{n}"} for n in range(2)]}),
    "samples/latex/a.jsonl": "\n".join(map(json.dumps, RECORDINGS)),
    "reviews/rejected-samples.json": json.dumps({"rejected": {OLD[2]: {"reason": "bad-sample"}, "elsewhere": {}}}),
}


def test_detexifys_list_of_bad_samples_reaches_the_task_of_every_part(tmp_path):
    put(tmp_path, DETEXIFY)
    reader = formats.reader({"format": "detexify", "sets": {"all": {"images": "*.jsonl"}}}, "source")
    parts = [Part(((name, Location(str(tmp_path / name))),), alone=False) for name in DETEXIFY]
    reader = choose_reader([reader], parts)
    assembly = assemble((record for part in parts for record in scan(part, reader)), reader)
    assert [(s.name, "bad sample" in s.reason) for s in assembly.rejected] == [("all/a/00003", True)]
    assert (len(assembly.kept), [file.origin for file in assembly.ignored]) == (12, ["reviews/rejected-samples.json"])


def test_detexify_is_under_odbl_only_without_its_newer_recordings(bench, hub):
    put(bench.folder / "copy", DETEXIFY)
    source = {"path": "copy", "partial": True, "max_rejected": 0.2}
    bench.configure({"detexify": source}).build()
    assert set(bench.rows()) == {f"detexify/all/a/{n:05d}" for n in range(13) if n not in (1, 3)}
    bench.run("push", "mine", "user/set")
    assert b"license: odbl" in hub.repos["user/set"].files()["README.md"]

    bench.configure({"detexify": source | {"newer_recordings": "Keep"}}).build()
    assert "detexify/all/a/00001" in bench.rows() and "license: other" in (bench.published() / "README.md").read_text()
    assert "have no stated licence" in bench.refusal("push", "mine", "user/set")


def test_thais_sessions_are_its_writers_and_its_ids_keep_their_names(bench):
    images, digits = digit_set(50, seed=1)
    sessions = [uuid.UUID(int=n // 10 + 1) for n in range(50)]
    names = [f"{digits[n] or 10}/{f'{n}_' if n < 20 else ''}{sessions[n]}.png" for n in range(50)]
    put(
        bench.folder / "copy",
        {name: encoded(~image) for name, image in zip([*names, "1/a.png"], [*images, images[0]], strict=True)},
    )
    bench.configure({"thai-digits": {"path": "copy", "partial": True, "split_by": "writer"}}).build()
    rows = bench.rows()
    assert set(rows) == {f"thai-digits/{name}" for name in [*names, "1/a.png"]}
    placed = {(row["writer"], row["split"]) for row in rows.values() if row["writer"]}
    assert len(placed) == len(dict(placed)) == 5 and {split for _, split in placed} == {"train", "test"}
